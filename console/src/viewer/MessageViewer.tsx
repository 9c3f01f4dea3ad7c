// One message of any format: its fields, its text, and how it differs from an earlier form.
import { Group, SegmentedControl } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useParameter } from "../ui/useParameter";
import { MessageChanges } from "./MessageChanges";
import { MessageText } from "./MessageText";
import { MessageTree } from "./MessageTree";
import { NodeDetail } from "./NodeDetail";
import { type Subject, type Viewed, viewQuery } from "./viewed";

interface Props {
  /** Give the viewer a new `key` along with a new subject. */
  subject: Subject;
  before?: Viewed;
  labels?: [string, string];
  /** Stands in the bar above the message. */
  title?: ReactNode;
}

export function MessageViewer({ subject, before, labels, title }: Props) {
  const { channelId, message } = subject;
  const [asked, setView] = useParameter("view");
  const comparison = useQuery({
    ...viewQuery("view_message_changes", { channelId, before: before ?? {}, after: message }),
    enabled: before !== undefined,
  });
  const views = [...(before ? ["changes"] : []), "fields", "text"];
  const view = views.includes(asked) ? asked : views[0];
  return (
    <div className="pane">
      <div className="pane-bar">
        <Group gap="xs" flex={1} miw={0}>
          {title}
        </Group>
        <SegmentedControl
          size="xs"
          aria-label="View"
          value={view}
          onChange={setView}
          data={views.map((value) => ({ value, label: VIEW_NAMES[value] }))}
        />
      </div>
      {view === "changes" && before && (
        <div className="pane-body">
          <MessageChanges channelId={channelId} before={before} after={message} labels={labels} />
        </div>
      )}
      {view === "fields" && (
        <MessageTree
          subject={subject}
          changed={comparison.data?.changes.flatMap((it) => (it.kind === "removed" ? [] : it.path))}
          standIn={<MessageText subject={subject} />}
          footer={(node) => <NodeDetail node={node} />}
        />
      )}
      {view === "text" && <MessageText subject={subject} />}
    </div>
  );
}

const VIEW_NAMES: Record<string, string> = { changes: "Changes", fields: "Fields", text: "Text" };
