import "./fleet.css";
import { Anchor, Table, Text } from "@mantine/core";
import { IconEye } from "@tabler/icons-react";
import type { Result } from "../api/client";
import { duration, number } from "../ui/words";
import { EngineState, type FleetEngine, noteOn } from "./standing";

interface Props {
  fleet: Result<"list_engines">;
  onOpen: (engineId: string) => void;
}

const FIGURES = ["Started", "Waiting", "Oldest", "Errors"];

export function FleetTable({ fleet, onOpen }: Props) {
  if (!fleet.engines.length) {
    return (
      <Text size="sm" c="dimmed" ta="center" p="xl">
        No engine matches.
      </Text>
    );
  }
  return (
    <Table.ScrollContainer type="native" minWidth={0}>
      <Table className="grid fleet" aria-label="Engines">
        <Table.Thead>
          <Table.Tr>
            <Table.Th w="20%">Engine</Table.Th>
            <Table.Th w={90}>Zone</Table.Th>
            <Table.Th w={90}>State</Table.Th>
            <Table.Th>Note</Table.Th>
            {FIGURES.map((title) => (
              <Table.Th key={title} w={72} data-kind="number">
                {title}
              </Table.Th>
            ))}
            <Table.Th w={108}>Access</Table.Th>
            <Table.Th w={76}>Version</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {fleet.engines.map((engine) => (
            <Row key={engine.id} engine={engine} hubVersion={fleet.hubVersion} onOpen={onOpen} />
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

function Row(props: { engine: FleetEngine; hubVersion: string; onOpen: Props["onOpen"] }) {
  const { engine, hubVersion, onOpen } = props;
  const { report } = engine;
  const note = noteOn(engine);
  return (
    <Table.Tr data-health={engine.health}>
      <td title={engine.description}>
        <Anchor component="button" inherit fw={600} onClick={() => onOpen(engine.id)}>
          {engine.id}
        </Anchor>
        <Text size="xs" c="dimmed" truncate>
          {engine.description}
        </Text>
      </td>
      <td>{engine.zone}</td>
      <td>
        <EngineState engine={engine} />
      </td>
      <td title={note} data-quiet={engine.health === "inactive" || engine.health === "fine"}>
        <Text size="xs" lineClamp={2} className="note">
          <bdi>{note}</bdi>
        </Text>
      </td>
      <td data-kind="number">{report && `${number(report.started)}/${number(report.channels)}`}</td>
      <td data-kind="number" data-quiet={!report?.waiting}>
        {report && number(report.waiting)}
      </td>
      <td data-kind="number">{report?.waiting ? duration(report.oldestSeconds) : ""}</td>
      <td data-kind="number" data-quiet={!report?.errors} data-bad={Boolean(report?.errors)}>
        {report && number(report.errors)}
      </td>
      <td>
        {report?.access}{" "}
        {report?.contentSwitch && <IconEye size={15} role="img" title="Patient data can leave" />}
      </td>
      <td data-quiet={engine.version === hubVersion}>{engine.version}</td>
    </Table.Tr>
  );
}
