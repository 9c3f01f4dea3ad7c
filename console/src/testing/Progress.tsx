import { Button, Group, Loader, Paper, Stack } from "@mantine/core";
import { IconChevronRight } from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";
import { ENDINGS, outcomeOf } from "./outcomes";
import type { Run, Step } from "./run";

interface Props {
  run: Run;
  shown?: Step;
  onLook: (step: Step) => void;
  /** The choices for the next step. */
  children: ReactNode;
}

/** The steps so far, and how the run stands. */
export function Progress({ run, shown, onLook, children }: Props) {
  return (
    <Paper withBorder p="xs" flex="none">
      <Stack gap={8}>
        <Group component="nav" aria-label="Steps" gap={4} mih={26}>
          {run.steps.map((step, at) => (
            <Fragment key={step.node}>
              {at > 0 && <IconChevronRight size={13} opacity={0.6} />}
              <Button
                size="compact-sm"
                fz="xs"
                variant={step === shown ? "filled" : "light"}
                color={outcomeOf(step).colour}
                title={outcomeOf(step).text}
                aria-current={step === shown}
                onClick={() => onLook(step)}
              >
                {step.node}
              </Button>
            </Fragment>
          ))}
        </Group>
        <Stack gap={8} fz="xs" role="status">
          {run.busyWith !== undefined && (
            <Group gap="xs">
              <Loader size={12} /> Running {run.busyWith}
            </Group>
          )}
          {run.halted ?? ENDINGS[run.steps.at(-1)?.endReason ?? ""]}
          {children}
        </Stack>
      </Stack>
    </Paper>
  );
}
