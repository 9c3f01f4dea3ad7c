// Which message a run goes on with after a spawn, and which way it takes at a split.
import { Group, Radio, Select, Text } from "@mantine/core";
import type { Choice, Step } from "./run";

interface Props {
  step: Step;
  choice: Choice;
  onChange: (choice: Choice) => void;
}

export function NextChoices({ step, choice, onChange }: Props) {
  const continueWith = choice.continueWith ?? step.spawnedIds[0];
  const messages = [
    ...step.spawnedIds.map((value, at) => ({ value, label: `Spawned message ${at + 1}` })),
    ...(step.messages.keepsOriginal ? [{ value: "original", label: "The original" }] : []),
  ];
  return (
    <>
      {step.spawnedCount > 0 && (
        <Group gap="xs" wrap="nowrap">
          <Text size="xs" fw={600} flex="none" aria-hidden>
            Go on with
          </Text>
          <Select
            size="xs"
            w={180}
            flex="none"
            aria-label="Go on with"
            allowDeselect={false}
            data={messages}
            value={continueWith}
            onChange={(chosen) => onChange({ ...choice, continueWith: chosen })}
          />
        </Group>
      )}
      {step.nextNodes.length > 1 ? (
        <Radio.Group
          size="xs"
          aria-label="The next node"
          value={choice.next}
          onChange={(next) => onChange({ ...choice, next })}
        >
          <Group gap="sm">
            <Text size="xs" fw={600}>
              The path splits. Go on to
            </Text>
            {step.nextNodes.map((node) => (
              <Radio key={node} size="xs" value={node} label={node} />
            ))}
          </Group>
        </Radio.Group>
      ) : (
        <Text size="xs" c="dimmed">
          Next is <b>{step.nextNodes[0]}</b>.
        </Text>
      )}
    </>
  );
}
