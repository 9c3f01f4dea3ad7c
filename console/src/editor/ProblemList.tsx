// All of a draft's problems. Each leads to its place. A refused save opens the list.
import { Button, Menu, Text } from "@mantine/core";
import { IconAlertCircle } from "@tabler/icons-react";
import { useEffect, useState } from "react";
import { Link } from "react-router";
import type { Json } from "../forms/json";
import { labelOf } from "../forms/labels";
import { type Problem, wording } from "../forms/problems";
import { count } from "../ui/words";

interface Props {
  problems: Problem[];
  refused?: Problem[];
  document: Json;
  placeOf?: (problem: Problem, document: Json) => string;
}

export function ProblemList({ problems, refused, document, placeOf }: Props) {
  const [opened, setOpened] = useState(false);
  useEffect(() => setOpened(refused !== undefined), [refused]);
  if (problems.length === 0) return null;
  return (
    <Menu opened={opened} onChange={setOpened} position="bottom-start" width={420} shadow="md">
      <Menu.Target>
        <Button color="red" variant="light" leftSection={<IconAlertCircle size={15} />}>
          {refused && "Not saved: "}
          {count(problems.length, "problem")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown className="long-menu">
        {problems.map((problem) => (
          <Menu.Item
            key={JSON.stringify(problem)}
            component={Link}
            replace
            to={{ search: placeOf?.(problem, document) ?? "" }}
          >
            <Text size="xs" fw={600} c="dimmed">
              {trail(problem.path)}
            </Text>
            {wording({ ...problem, path: [] })}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

function trail(path: string[]) {
  const named = (step: string) => (/^\d+$/.test(step) ? Number(step) + 1 : labelOf(step));
  const steps =
    path[0] === "nodes" && path[1] ? [path[1], ...path.slice(2).map(named)] : path.map(named);
  return steps.join(" › ");
}
