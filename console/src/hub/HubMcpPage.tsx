import { Stack } from "@mantine/core";
import { Connecting } from "../admin/McpPage";
import { SettingRow } from "../admin/SettingRow";
import { TokenList } from "../admin/Tokens";
import { useApi } from "../api/hooks";
import { Loaded } from "../ui/ErrorNote";
import { PageHeader } from "../ui/PageHeader";
import { Panel } from "../ui/Panel";

export function HubMcpPage() {
  const query = useApi("describe_settings", {});
  return (
    <>
      <PageHeader
        title="MCP"
        help="operating/hub#with-an-assistant"
        description="One connection reaches every engine. Each site decides whether patient data leaves it."
      />
      <Loaded query={query}>
        {({ settings, engineUrl }) => (
          <Stack gap={12} maw={880}>
            <Connecting engineUrl={engineUrl} />
            <Panel title="Connected clients">
              <TokenList audience="mcp" empty="No client is connected yet." />
            </Panel>
            <Panel title="Settings">
              {settings
                .filter((each) => each.key.startsWith("mcp."))
                .map((each) => (
                  <SettingRow key={each.key} setting={each} />
                ))}
            </Panel>
          </Stack>
        )}
      </Loaded>
    </>
  );
}
