import { Stack } from "@mantine/core";
import { useApi } from "../api/hooks";
import { Loaded } from "../ui/ErrorNote";
import { PageHeader } from "../ui/PageHeader";
import { Panel } from "../ui/Panel";
import { SettingRow } from "./SettingRow";

const GROUPS: Record<string, { title: string; help: string }> = {
  limits: { title: "Limits", help: "limits" },
  scripts: { title: "Scripts", help: "scripting/scripts" },
  sessions: { title: "Sessions", help: "people-and-rights#sessions" },
  oauth: { title: "Signing clients in", help: "mcp/connecting" },
};
const WITH_OWN_PAGE = ["mcp", "hub"];

export function SettingsPage() {
  const query = useApi("describe_settings", {});
  return (
    <>
      <PageHeader title="Settings" description="A change holds at once, with no restart." />
      <Loaded query={query}>
        {({ settings }) => (
          <Stack gap={12} maw={880}>
            {[...Map.groupBy(settings, (each) => each.key.replace(/\..*/, ""))]
              .filter(([group]) => !WITH_OWN_PAGE.includes(group))
              .map(([group, members]) => (
                <Panel key={group} title={group} {...GROUPS[group]}>
                  {members.map((each) => (
                    <SettingRow key={each.key} setting={each} />
                  ))}
                </Panel>
              ))}
          </Stack>
        )}
      </Loaded>
    </>
  );
}
