import { Badge, Box, Paper, Text, Title } from "@mantine/core";
import { FailureNote } from "../messages/FailureNote";
import { LogLines } from "../messages/LogLines";
import { MessageViewer } from "../viewer/MessageViewer";
import { outcomeOf } from "./outcomes";
import type { Run, Step } from "./run";

interface Props {
  run: Run;
  step: Step;
  /** Shows this one of the messages that it spawned, in place of the original. */
  spawnedId?: string | null;
}

/** The message as one node left it, with what that node logged and how it failed. */
export function StepDetail({ run, step, spawnedId }: Props) {
  const { channelId, sampleId } = run;
  const { before, after } = step.messages;
  const earlier = run.steps.slice(0, run.steps.indexOf(step)).at(-1);
  // A node that fails leaves nothing, so what it was given is shown.
  const given = earlier ? !earlier.spawnedCount && earlier.messages.after : { sampleId };
  const position = step.spawnedIds.indexOf(spawnedId ?? "");
  const spawned = step.messages.spawned[position];
  const message = spawned ?? after ?? given;
  const remark = spawned
    ? `This is spawned message ${position + 1}.`
    : (!after || step.spawnedCount > 0) && "This is the message that it was given.";
  const outcome = outcomeOf(step);
  const title = (
    <>
      <Title order={2}>{step.node}</Title>
      <Badge color={outcome.colour}>{outcome.text}</Badge>
      {remark && message && (
        <Text size="xs" c="dimmed">
          {remark}
        </Text>
      )}
    </>
  );
  return (
    <Paper withBorder className="pane" component="section" aria-label="Step">
      {step.error && (
        <Box p="xs" pb={message ? 0 : "xs"}>
          <FailureNote failure={step.error} />
        </Box>
      )}
      {message ? (
        <MessageViewer
          key={position}
          subject={{ channelId, message }}
          before={(!spawned && before) || undefined}
          labels={[`Before ${step.node}`, `After ${step.node}`]}
          title={title}
        />
      ) : (
        <div className="pane-bar">{title}</div>
      )}
      {step.reply && (
        <div className="pane-bar below">
          <Title order={3}>Reply</Title>
          <Text className="content pane-body" component="div" fz={12} mah={60} tabIndex={0}>
            {step.reply.replace(/\r\n?/g, "\n")}
          </Text>
        </div>
      )}
      {step.log && step.log.length > 0 && (
        <div className="pane-bar below" style={{ alignItems: "baseline" }}>
          <Title order={3}>Log</Title>
          <LogLines lines={step.log} />
        </div>
      )}
    </Paper>
  );
}
