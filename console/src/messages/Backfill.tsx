// Sends copies of stored messages to chosen destinations, such as a new one.
import { Alert, Button, Checkbox, Group, Modal, NumberInput, Stack, Text } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useAction, useApi } from "../api/hooks";
import { useChannel } from "../channel/useChannel";
import { ErrorNote } from "../ui/ErrorNote";
import { HelpLink } from "../ui/HelpLink";
import { notifyDone } from "../ui/notify";
import { count, duration } from "../ui/words";
import type { Search } from "./search";

interface Props {
  search: Search;
  /** With none, it takes all that the search finds. */
  messageIds: string[];
  destinations: string[];
}

export function BackfillButton(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button variant="default" onClick={() => setOpen(true)}>
        Backfill
      </Button>
      <Modal
        opened={isOpen}
        onClose={() => setOpen(false)}
        title="Backfill a destination"
        size={520}
      >
        {props.search.queue && props.messageIds.length === 0 ? (
          <Text size="sm">
            A backfill does not choose by queue. Set the queue to Any, or tick the messages to send.
          </Text>
        ) : (
          <BackfillForm {...props} onClose={() => setOpen(false)} />
        )}
      </Modal>
    </>
  );
}

function BackfillForm({
  search,
  messageIds,
  destinations,
  onClose,
}: Props & { onClose: () => void }) {
  const { queue: _, ...narrowing } = search;
  const chosen = { ...narrowing, messageIds, all: true };
  const [to, setTo] = useState<string[]>([]);
  const [rate, setRate] = useState<string | number>(10);
  const counted = useApi(
    "start_backfill",
    { ...chosen, destinations, dryRun: true },
    { gcTime: 0 },
  );
  const starting = useAction("start_backfill", {
    refreshes: ["get_status"],
    showsError: true,
    onSuccess: (result) => {
      notifyDone(`The backfill of ${count(result.count, "message")} has started.`);
      onClose();
    },
  });
  const total = counted.data?.count;
  const perSecond = Number(rate);
  return (
    <Stack gap="sm">
      <Text size="sm">
        Copies of <b>{total === undefined ? "the matching messages" : count(total, "message")}</b>{" "}
        run through the deployed revision, oldest first. They are sent even where they have been
        before.{" "}
        <HelpLink page="operating/messages#backfilling-a-new-subscriber">Learn more</HelpLink>
      </Text>
      <Checkbox.Group label="Send them to" value={to} onChange={setTo}>
        <Stack gap={6} mt={6}>
          {destinations.map((node) => (
            <Checkbox key={node} value={node} label={node} />
          ))}
        </Stack>
      </Checkbox.Group>
      <NumberInput
        label="Messages a second"
        description={
          total && perSecond > 0
            ? `It will take about ${duration(Math.ceil(total / perSecond))}.`
            : ""
        }
        min={0.01}
        max={100_000}
        hideControls
        value={rate}
        onChange={setRate}
      />
      <ErrorNote error={starting.error ?? counted.error} />
      <Group justify="end" gap="xs">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button
          disabled={!total || to.length === 0 || !perSecond}
          loading={counted.isFetching || starting.isPending}
          onClick={() => starting.mutate({ ...chosen, destinations: to, perSecond })}
        >
          Start the backfill
        </Button>
      </Group>
    </Stack>
  );
}

export function RunningBackfill({ backfill }: { backfill: Schemas["BackfillStatus"] }) {
  const { channelId, canManage } = useChannel();
  const cancelling = useAction("cancel_backfill", { refreshes: ["get_status"] });
  return (
    <Alert color="blue" py={6} mb="sm" flex="none" role="status">
      <Group justify="space-between" mih={30}>
        A backfill to {backfill.to.join(", ")} has {count(backfill.left, "message")} left, which
        will take about {duration(Math.ceil(backfill.left / backfill.perSecond))}.
        {canManage && (
          <Button variant="default" onClick={() => cancelling.mutate({ channelId })}>
            Cancel the backfill
          </Button>
        )}
      </Group>
    </Alert>
  );
}
