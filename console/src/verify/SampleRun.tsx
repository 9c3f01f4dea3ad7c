// One sample's differences, and all that came of it.
import { Badge, Code, Group, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { CodeEditor } from "../code/CodeEditor";
import { ApproveButton } from "./ApproveButton";
import { ExpectationsButton } from "./Expectations";
import { Mismatches } from "./Mismatches";

type Run = Schemas["SampleReport"];

const COLOURS = { passed: "green", failed: "red", untested: "gray", skipped: "gray" };
const WAYS = {
  destinations: "To the destination",
  connections: "A call to",
  channels: "To the channel",
  reply: "The reply",
};
const MOST_OUTPUTS = 20;

export function StatusBadge({ status }: { status: Run["status"] }) {
  return (
    <Badge size="sm" flex="none" color={COLOURS[status]}>
      {status[0]?.toUpperCase() + status.slice(1)}
    </Badge>
  );
}

export function SampleRun({
  run,
  name,
  canApprove,
}: {
  run: Run;
  name: string;
  canApprove: boolean;
}) {
  const errors = run.errors.map(({ node, text, stack }) => `${node}: ${text}\n${stack}`.trim());
  const log = run.log.map(({ level, node, text }) => `${level} ${node}: ${text}`);
  return (
    <>
      <div className="pane-bar">
        <Group gap="xs" flex={1} miw={0} wrap="nowrap">
          <Title order={2} lineClamp={1}>
            {name}
          </Title>
          <StatusBadge status={run.status} />
        </Group>
        {canApprove && <ApproveButton sampleId={run.id} />}
        <ExpectationsButton sampleId={run.id} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section className="pane-body" aria-label="The sample's run" tabIndex={0}>
        {run.mismatches.length > 0 && <Mismatches mismatches={run.mismatches} />}
        <Stack p="sm" gap="sm">
          {run.status === "untested" && (
            <Text size="sm" c="dimmed">
              This sample expects nothing yet, so it proves nothing. If all below is right, approve
              it.
            </Text>
          )}
          {run.outputs.slice(0, MOST_OUTPUTS).map(({ section, to, format, message }, at) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: outputs have only their order
            <Titled key={at} title={`${WAYS[section]} ${to}`}>
              <CodeEditor
                label={`Output ${at + 1}`}
                language={format === "json" || format === "xml" ? format : "text"}
                value={message.trimEnd()}
                maxHeight={280}
              />
            </Titled>
          ))}
          {run.outputs.length > MOST_OUTPUTS && (
            <Text size="sm" c="dimmed">
              These are the first {MOST_OUTPUTS} of {run.outputs.length} outputs.
            </Text>
          )}
          {run.outputs.length + errors.length === 0 && (
            <Text size="sm">It reaches no destination.</Text>
          )}
          <Lines title="Errors" lines={errors} />
          <Lines title="Log" lines={log} />
        </Stack>
      </section>
    </>
  );
}

function Titled({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div>
      <Title order={3} fz="sm" mb={4}>
        {title}
      </Title>
      {children}
    </div>
  );
}

function Lines({ title, lines }: { title: string; lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <Titled title={title}>
      <Code block className="verbatim">
        {lines.join("\n")}
      </Code>
    </Titled>
  );
}
