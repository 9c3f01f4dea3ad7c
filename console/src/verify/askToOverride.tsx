// Shows why the deploy gate stopped a change, and asks whether to make it all the same.
import { Anchor, Paper, Stack, Text } from "@mantine/core";
import { type ApiError, call } from "../api/client";
import { confirm } from "../ui/confirm";
import { count } from "../ui/words";
import { Mismatches } from "./Mismatches";

const LINKED_CHANNEL = /\/channels\/([\w-]+)\/verify/g;
const MOST_SHOWN = 5;

export async function askToOverride(refusal: ApiError, isDeploy: boolean) {
  const ids = [...refusal.message.matchAll(LINKED_CHANNEL)].map(([, id = ""]) => id);
  if (ids.length === 0) return false;
  const runs = await Promise.all(ids.map((channelId) => call("get_stopped_change", { channelId })));
  const body = (
    <Stack gap="sm">
      {runs.map(({ channelId, failed, samples }) => {
        const first = samples.find((each) => each.status === "failed");
        return (
          <div key={channelId}>
            <Text size="sm" mb="xs">
              With this change, {count(failed, "sample")} of <b>{channelId}</b> would fail.{" "}
              <Anchor
                inherit
                underline="always"
                href={`/channels/${channelId}/verify?stopped=1`}
                target="_blank"
              >
                See the whole run
              </Anchor>
            </Text>
            <Paper withBorder>
              <Text size="sm" fw={600} px="sm" pt={6}>
                {first?.description || first?.id}
              </Text>
              <Mismatches mismatches={first?.mismatches.slice(0, MOST_SHOWN) ?? []} />
            </Paper>
          </div>
        );
      })}
      <Text size="sm">
        If the new result is right, approve it first. If you go on, live messages get it at once,
        and the audit log records that you overrode the gate.
      </Text>
    </Stack>
  );
  const action = isDeploy ? "Deploy all the same" : "Save all the same";
  return confirm({ title: "Expectations fail", body, action, danger: true, size: 680 });
}
