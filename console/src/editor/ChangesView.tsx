// The draft against what is saved, and a saved channel against what is deployed.
import { Paper, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { Loaded } from "../ui/ErrorNote";
import { DocumentDiff } from "./DocumentDiff";
import { type Draft, isDirty } from "./draft";
import { numberOf, useRevision, useStatus } from "./revisions";
import { useDraftState } from "./useDraft";

export function ChangesView({ draft }: { draft: Draft }) {
  const state = useDraftState(draft);
  const status = useStatus(draft.kind === "channel" ? draft.id : undefined);
  return (
    <div className="side-by-side">
      <Side title="Not saved yet">
        {isDirty(state) ? (
          <DocumentDiff before={state.base} after={state.document} fill />
        ) : (
          <Quiet>You have no unsaved changes.</Quiet>
        )}
      </Side>
      {status && (
        <Side title="Saved, and not deployed yet">
          <Undeployed channelId={status.id} fill />
        </Side>
      )}
    </div>
  );
}

export function Undeployed({ channelId, fill }: { channelId: string; fill?: boolean }) {
  const status = useStatus(channelId);
  const wanted = status?.deployedRevision && status.undeployedChanges ? status : undefined;
  const deployed = useRevision("channel", channelId, wanted?.deployedRevision);
  const saved = useRevision("channel", channelId, wanted?.savedRevision);
  if (!status) return null;
  if (!status.deployedRevision) return <Quiet>This channel has never been deployed.</Quiet>;
  if (!wanted)
    return (
      <Quiet>What is saved is deployed, as revision {numberOf(status.deployedRevision)}.</Quiet>
    );
  return (
    <Loaded query={deployed}>
      {(before) => (
        <Loaded query={saved}>
          {(after) => <DocumentDiff before={before.object} after={after.object} fill={fill} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function Side({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Paper component="section" aria-label={title} withBorder p="sm" flex={1} miw={0}>
      <Stack gap="xs" h="100%">
        <Title order={2}>{title}</Title>
        {children}
      </Stack>
    </Paper>
  );
}

function Quiet({ children }: { children: ReactNode }) {
  return (
    <Text size="sm" c="dimmed" m="auto">
      {children}
    </Text>
  );
}
