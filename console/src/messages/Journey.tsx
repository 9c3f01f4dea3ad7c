// What became of one message: the forms that it took, its path, its relatives and its log.
import { Anchor, Badge, Group, Stack, Text, Title, UnstyledButton } from "@mantine/core";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";
import type { Result } from "../api/client";
import { useApi } from "../api/hooks";
import { count, dateTime } from "../ui/words";
import type { Viewed } from "../viewer/viewed";
import { LogLines } from "./LogLines";

type History = Result<"get_message_history">;

export interface Form {
  /** Names it in a link. */
  id: string;
  title: string;
  detail?: string;
  state?: string;
  message: Viewed;
  /** The form that it was made from. */
  before?: Viewed;
}

export const PATH = "path";

const STATES: Record<string, string> = { delivered: "green", waiting: "orange", failed: "red" };

export function formsOf({ messageId, receivedAt, edited, outputs }: History): [Form, ...Form[]] {
  const source: Viewed = { messageId, which: "source" };
  const input: Viewed = edited ? { messageId, which: "edited" } : source;
  const latest = new Map(outputs.map((output) => [output.node, output]));
  const sent = [...latest.values()].flatMap(({ node, state, attempts, ...times }): Form[] => {
    const output: Form = {
      id: `output:${node}`,
      title: `To ${node}`,
      detail: dateTime(times.deliveredAt ?? times.queuedAt),
      state,
      message: { messageId, which: "message", nodeId: node },
      before: input,
    };
    const response: Form = {
      id: `response:${node}`,
      title: `Response from ${node}`,
      detail: attempts && attempts > 1 ? `After ${count(attempts, "try", "tries")}` : undefined,
      message: { messageId, which: "response", nodeId: node },
    };
    return attempts ? [output, response] : [output];
  });
  const correction = { id: "edited", title: "As corrected", message: input, before: source };
  return [
    { id: "source", title: "As received", detail: dateTime(receivedAt), message: source },
    ...(edited ? [correction] : []),
    ...sent,
  ];
}

interface Props {
  channelId: string;
  history: History;
  /** The id of a form, or PATH. */
  shown: string;
  onShow: (id: string) => void;
}

export function Journey({ channelId, history, shown, onShow }: Props) {
  const { messageId, path, discardedBy, parentId, childIds } = history;
  const log = useApi("read_channel_log", { channelId, messageId, limit: 200 }).data?.entries ?? [];
  const metadata = Object.entries(history.metadata ?? {});
  const link = (id: string) => (
    <Fragment key={id}>
      <Anchor
        component={Link}
        to={`/channels/${channelId}/messages/${id}`}
        inherit
        underline="always"
      >
        {id}
      </Anchor>{" "}
    </Fragment>
  );
  return (
    <div className="pane-body">
      <nav aria-label="Forms of the message">
        {formsOf(history).map((form) => (
          <UnstyledButton
            key={form.id}
            className="choice"
            aria-current={form.id === shown}
            onClick={() => onShow(form.id)}
          >
            <Group justify="space-between" wrap="nowrap" gap="xs">
              <Text size="sm" fw={500} truncate>
                {form.title}
              </Text>{" "}
              {form.state && (
                <Badge size="sm" color={STATES[form.state]} tt="capitalize" flex="none">
                  {form.state}
                </Badge>
              )}
            </Group>
            <Text size="xs" c="dimmed">
              {form.detail}
            </Text>
          </UnstyledButton>
        ))}
        {path.length > 0 && (
          <UnstyledButton
            className="choice"
            aria-current={shown === PATH}
            onClick={() => onShow(PATH)}
          >
            <Text size="sm" fw={500}>
              Path
            </Text>
            <Text size="xs" c="dimmed">
              {path.join(", ")}
            </Text>
          </UnstyledButton>
        )}
      </nav>
      <Stack gap="sm" p="sm">
        {discardedBy && <Fact name="Discarded by">{discardedBy}</Fact>}
        {parentId && <Fact name="Made from">{link(parentId)}</Fact>}
        {childIds.length > 0 && <Fact name="Gave rise to">{childIds.map(link)}</Fact>}
        {metadata.map(([name, value]) => (
          <Fact key={name} name={name}>
            {value}
          </Fact>
        ))}
        {log.length > 0 && (
          <Fact name="Log">
            <LogLines lines={log.toReversed()} />
          </Fact>
        )}
      </Stack>
    </div>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <Title order={3} fz="xs" c="dimmed" fw={600}>
        {name}
      </Title>
      <Text component="div" fz={13} style={{ overflowWrap: "anywhere" }}>
        {children}
      </Text>
    </div>
  );
}
