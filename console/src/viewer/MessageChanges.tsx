import { Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { ErrorNote } from "../ui/ErrorNote";
import { sentence } from "../ui/words";
import { ChangeTable } from "./ChangeTable";
import { isCut } from "./MessageText";
import { SideBySide } from "./SideBySide";
import { type Viewed, viewQuery } from "./viewed";

interface Props {
  channelId?: string;
  before: Viewed;
  after: Viewed;
  labels?: [string, string];
}

/** The fields in which two messages differ, above their texts side by side. */
export function MessageChanges({ channelId, before, after, labels }: Props) {
  const comparison = useQuery(viewQuery("view_message_changes", { channelId, before, after }));
  const old = useQuery(viewQuery("view_message_text", { channelId, message: before }));
  const now = useQuery(viewQuery("view_message_text", { channelId, message: after }));
  const { changes = [], truncated, fault } = comparison.data ?? {};
  return (
    <>
      {comparison.isPending && <Remark>Comparing their fields…</Remark>}
      {changes.length > 0 && <ChangeTable changes={changes} labels={labels} />}
      {fault && <Remark>Their fields cannot be compared. {sentence(fault)}</Remark>}
      {comparison.data && !fault && changes.length === 0 && <Remark>The two are the same.</Remark>}
      {truncated && <Remark>These are the first {changes.length} changes.</Remark>}
      <ErrorNote error={comparison.error ?? old.error ?? now.error} m="sm" />
      {old.data && now.data && (
        <>
          <SideBySide before={old.data.text} after={now.data.text} labels={labels} />
          {[old.data, now.data].some(isCut) && (
            <Remark>Only the texts' starts are shown. The table covers all of both.</Remark>
          )}
        </>
      )}
    </>
  );
}

function Remark({ children }: { children: React.ReactNode }) {
  return (
    <Text size="sm" c="dimmed" px="sm" py="xs">
      {children}
    </Text>
  );
}
