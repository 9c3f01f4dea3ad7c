import { Badge, SegmentedControl } from "@mantine/core";
import { useParameter } from "../ui/useParameter";

export function LevelBadge({ level }: { level: string }) {
  const colour = level.startsWith("warn") ? "yellow" : { debug: "gray", info: "blue" }[level];
  return <Badge color={colour ?? "red"}>{level}</Badge>;
}

/** The least level to show, which is at first the lowest, and the control that chooses it. */
export function useLevel<Level extends string>(levels: readonly [Level, ...Level[]]) {
  const [wanted, setLevel] = useParameter("level", levels[0]);
  const level = levels.find((each) => each === wanted) ?? levels[0];
  const choice = (
    <SegmentedControl
      size="xs"
      tt="capitalize"
      aria-label="Least level"
      data={[...levels]}
      value={level}
      onChange={setLevel}
    />
  );
  return [level, choice] as const;
}
