// A message's nodes. It takes the keys of the WAI-ARIA tree pattern.
import { Alert, Anchor, Text } from "@mantine/core";
import { useTimeout } from "@mantine/hooks";
import { IconAlertTriangle, IconChevronRight } from "@tabler/icons-react";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { Loaded } from "../ui/ErrorNote";
import { number, sentence } from "../ui/words";
import { type TreeRow, useTreeRows } from "./useTreeRows";
import type { MessageNode, Subject } from "./viewed";
import "./viewer.css";

interface Props {
  subject: Subject;
  /** Paths to highlight, with the nodes that hold them. */
  changed?: string[];
  onSelect?: (node: MessageNode) => void;
  /** Shown while the fields are slow to come, and where the message cannot be parsed. */
  standIn?: ReactNode;
  /** Stands under the tree. */
  footer?: (selected: MessageNode | undefined) => ReactNode;
}

export function MessageTree({ subject, changed = [], onSelect, standIn, footer }: Props) {
  const { rows, top, isFetching, setOpen, fetchMore } = useTreeRows(subject);
  const [selectedId, setSelectedId] = useState<string>();
  const prefix = useId();
  const [isSlow, setSlow] = useState(false);
  useTimeout(() => setSlow(true), 700, { autoInvoke: true });
  const selected = rows.find((row) => row.id === selectedId);
  const at = selected ? rows.indexOf(selected) : 0;

  function select(row: TreeRow | undefined) {
    if (!row) return;
    setSelectedId(row.id);
    document.getElementById(prefix + rows.indexOf(row))?.scrollIntoView({ block: "nearest" });
    if (row.node) onSelect?.(row.node);
  }

  function activate(row: TreeRow) {
    select(row);
    if (!row.node) fetchMore(row);
    else if (row.node.hasChildren) setOpen(row.node.path, !row.isOpen);
  }

  function onKeyDown(event: KeyboardEvent) {
    const row = rows[at];
    if (!row) return;
    const parent = () => rows.slice(0, at).findLast((each) => each.level < row.level);
    const actions: Record<string, () => void> = {
      ArrowDown: () => select(rows[at + 1]),
      ArrowUp: () => select(rows[Math.max(at - 1, 0)]),
      ArrowRight: () => (row.isOpen ? select(rows[at + 1]) : activate(row)),
      ArrowLeft: () => (row.isOpen ? activate(row) : select(parent())),
      Home: () => select(rows[0]),
      End: () => select(rows.at(-1)),
      Enter: () => activate(row),
      " ": () => activate(row),
    };
    if (event.key in actions) event.preventDefault();
    actions[event.key]?.();
  }

  const fault = top.data?.fault;
  if (standIn && (fault || (isSlow && !top.data && !top.error))) {
    return (
      <>
        {fault ? (
          <NoNodes fault={fault} />
        ) : (
          <Text size="xs" c="dimmed" className="pane-bar" role="status">
            The fields are being read. Meanwhile, here is the text.
          </Text>
        )}
        {standIn}
      </>
    );
  }
  return (
    <>
      <div className="pane-body">
        <Loaded query={top}>
          {() =>
            rows.length === 0 ? (
              <NoNodes fault={fault} />
            ) : (
              <div
                className="tree"
                role="tree"
                aria-label="Fields"
                aria-busy={isFetching}
                aria-activedescendant={prefix + at}
                tabIndex={0}
                onKeyDown={onKeyDown}
              >
                {rows.map((row, index) => (
                  // biome-ignore lint/a11y: the tree holds the focus, and handles the keys
                  <div
                    key={row.id}
                    id={prefix + index}
                    className="tree-row"
                    role="treeitem"
                    aria-level={row.level}
                    aria-posinset={row.position}
                    aria-setsize={row.total}
                    aria-expanded={row.node?.hasChildren ? row.isOpen : undefined}
                    aria-selected={row === selected}
                    data-active={index === at || undefined}
                    data-changed={(row.node && holdsAny(row.node.path, changed)) || undefined}
                    onClick={() => activate(row)}
                  >
                    <RowContent row={row} />
                  </div>
                ))}
              </div>
            )
          }
        </Loaded>
      </div>
      {rows.length > 0 && footer?.(selected?.node)}
    </>
  );
}

function RowContent({ row: { node, level, position, total } }: { row: TreeRow }) {
  return (
    <>
      <span style={{ paddingLeft: level * 16 - 8 }}>
        <IconChevronRight size={14} />
        {node ? (
          <>
            <b>{labelOf(node, position)}</b> <i>{node.name}</i>
          </>
        ) : (
          <Anchor component="span" inherit>
            Show more ({number(total - position + 1)} left)
          </Anchor>
        )}
      </span>{" "}
      <span className="content">{node?.value.slice(0, 300).replace(/\s*[\r\n]\s*/g, " ")}</span>
    </>
  );
}

/** A path from the root is long, and its last step says enough. */
function labelOf(node: MessageNode, position: number) {
  return node.path.includes("/") ? node.label || `[${position}]` : node.path;
}

function holdsAny(path: string, paths: string[]) {
  return paths.some((each) => each.startsWith(path) && /^$|^[-./[]/.test(each.slice(path.length)));
}

function NoNodes({ fault }: { fault?: string | null }) {
  if (!fault) {
    return (
      <Text size="sm" c="dimmed" p="sm">
        There is nothing in it.
      </Text>
    );
  }
  return (
    <Alert
      color="yellow"
      m="xs"
      p="xs"
      flex="none"
      icon={<IconAlertTriangle />}
      title="This cannot be read as fields"
    >
      {sentence(fault)}
    </Alert>
  );
}
