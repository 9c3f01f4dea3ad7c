// A replay's groups of differences, beside the examples of the chosen one.
import { Alert, Anchor, List, Paper, SegmentedControl, Text, UnstyledButton } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck, IconGitCompare } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { useApi } from "../api/hooks";
import { Loaded } from "../ui/ErrorNote";
import { ChangeTable } from "../viewer/ChangeTable";
import { MessageChanges } from "../viewer/MessageChanges";
import "../viewer/viewer.css";

type Named = { channelId: string; replayId: string };

const LABELS: [string, string] = ["Deployed", "Saved"];
const SUBJECTS: Record<Schemas["Kind"], string> = {
  nowFails: "The error",
  noLongerFails: "The error",
  failsOtherwise: "The error",
  route: "Where it goes",
  count: "How many are sent",
  field: "The field",
  tag: "The tag",
  effect: "What is written",
  other: "The first difference",
};

interface Props {
  named: Named;
  report: Schemas["ReplayReport"];
  isWhole: boolean;
}

export function Report({ named, report, isWhole }: Props) {
  const [chosen, choose] = useState(0);
  const group = report.groups[chosen];
  const isProven = isWhole && report.compared > 0 && report.notes.length === 0;
  const isGrave = report.groups.some((each) => each.kind === "nowFails");
  const Icon = group ? IconGitCompare : isProven ? IconCircleCheck : IconAlertTriangle;
  return (
    <>
      <Alert
        role="status"
        color={isGrave ? "red" : group ? "blue" : isProven ? "green" : "yellow"}
        icon={<Icon size={20} />}
        title={report.summary}
        p="sm"
        flex="none"
      >
        {report.notes.length > 0 && (
          <List size="sm">
            {report.notes.map((note) => (
              <List.Item key={note}>{note}</List.Item>
            ))}
          </List>
        )}
      </Alert>
      {group && (
        <div className="split" style={{ "--list-width": "320px" } as React.CSSProperties}>
          <Paper withBorder className="pane">
            <nav className="pane-body" aria-label="Differences">
              {report.groups.map((each, at) => (
                <UnstyledButton
                  key={`${each.kind} ${each.place} ${each.detail}`}
                  className="choice"
                  aria-current={at === chosen}
                  onClick={() => choose(at)}
                >
                  <Text size="sm" style={{ overflowWrap: "anywhere" }}>
                    {each.text}
                  </Text>
                </UnstyledButton>
              ))}
            </nav>
          </Paper>
          <Examples key={chosen} named={named} group={group} position={chosen} />
        </div>
      )}
    </>
  );
}

interface ExamplesProps {
  named: Named;
  group: Schemas["ReplayGroup"];
  position: number;
}

function Examples({ named, group, position }: ExamplesProps) {
  const [chosen, choose] = useState(0);
  const example = group.examples[chosen];
  if (!example) return null;
  const { messageId, path, before, after } = example;
  return (
    <Paper withBorder className="pane">
      <div className="pane-bar" style={{ justifyContent: "space-between" }}>
        <SegmentedControl
          size="xs"
          aria-label="Example"
          value={String(chosen)}
          onChange={(value) => choose(Number(value))}
          data={group.examples.map((each, at) => ({
            value: String(at),
            label: `Message ${each.messageId}`,
          }))}
        />
        <Anchor
          component={Link}
          size="sm"
          to={`/channels/${named.channelId}/messages/${messageId}`}
        >
          Open the stored message
        </Anchor>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section className="pane-body" aria-label="The example" tabIndex={0}>
        {example.hasMessages ? (
          <Outputs {...named} group={position} example={chosen} />
        ) : (
          <ChangeTable
            changes={[{ kind: "changed", path: path ?? SUBJECTS[group.kind], before, after }]}
            labels={LABELS}
          />
        )}
      </section>
    </Paper>
  );
}

function Outputs(wanted: Named & { group: number; example: number }) {
  const outputs = useApi("get_replay_example", wanted, { staleTime: Infinity });
  return (
    <Loaded query={outputs}>
      {(both) => <MessageChanges channelId={wanted.channelId} {...both} labels={LABELS} />}
    </Loaded>
  );
}
