// The figures of now, each above its chart.
import "./dashboard.css";
import { Group, Paper, SegmentedControl, Text } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Result } from "../api/client";
import { useApi } from "../api/hooks";
import type { Status } from "../channel/ChannelControls";
import { useParameter } from "../ui/useParameter";
import { duration, number } from "../ui/words";
import { Chart, compact } from "./Chart";
import { oldestIn, waitingIn } from "./trouble";

const SPANS = [
  { value: "15", label: "15 min" },
  { value: "60", label: "1 h" },
  { value: "360", label: "6 h" },
  { value: "1440", label: "24 h" },
];

function useSpan() {
  const [span, setSpan] = useParameter("minutes", "60");
  return [SPANS.some((each) => each.value === span) ? span : "60", setSpan] as const;
}

export function SpanChoice() {
  const [span, setSpan] = useSpan();
  return (
    <SegmentedControl
      size="xs"
      aria-label="Time span"
      data={SPANS}
      value={span}
      onChange={setSpan}
    />
  );
}

export function useTrends(channelId?: string) {
  const minutes = Number(useSpan()[0]);
  const options = { refetchInterval: 10_000, placeholderData: keepPreviousData };
  return useApi("get_trends", { channelId, minutes }, options).data;
}

interface TileProps {
  title: string;
  figure: string;
  colour?: string;
  note: ReactNode;
  children?: ReactNode;
}

export function Tile({ title, figure, colour, note, children }: TileProps) {
  return (
    <Paper component="section" aria-label={title} withBorder px="sm" py={10}>
      <Text size="xs" fw={600} c="dimmed">
        {title}
      </Text>
      <Group gap={8} align="baseline" wrap="nowrap">
        <Text fz={26} lh={1.25} fw={650} c={colour}>
          {figure}
        </Text>
        <Text size="xs" c="dimmed" truncate>
          {note}
        </Text>
      </Group>
      {children}
    </Paper>
  );
}

export function TrendTiles(props: { channels: Status[]; trends?: Result<"get_trends"> }) {
  const { channels, trends } = props;
  const sum = (of: (status: Status) => number) => channels.reduce((all, each) => all + of(each), 0);
  const [waiting, errors] = [sum(waitingIn), sum((each) => each.queues.error)];
  const oldest = Math.max(...channels.map(oldestIn));
  const times = trends?.times ?? [];
  return (
    <>
      <Tile
        title="Messages a second"
        figure={compact(sum((each) => each.receivedPerSecond))}
        note={
          <>
            in,{" "}
            <Text span inherit c="violet" fw={600}>
              {compact(sum((each) => each.deliveredPerSecond))} out
            </Text>
          </>
        }
      >
        <Chart
          times={times}
          series={[
            { label: "in", colour: "quay", values: trends?.receivedPerSecond ?? [] },
            { label: "out", colour: "violet", values: trends?.deliveredPerSecond ?? [] },
          ]}
        />
      </Tile>
      <Tile
        title="Waiting"
        figure={number(waiting)}
        note={waiting ? `the oldest for ${duration(oldest)}` : "the queues are empty"}
      >
        <Chart
          times={times}
          series={[{ label: "waiting", colour: "yellow", values: trends?.waiting ?? [] }]}
        />
      </Tile>
      <Tile
        title="Errors"
        figure={number(errors)}
        colour={errors ? "red" : undefined}
        note={errors ? "to resubmit or discard" : "nothing to mend"}
      >
        <Chart
          times={times}
          series={[{ label: "errors", colour: "red", values: trends?.errors ?? [] }]}
        />
      </Tile>
    </>
  );
}
