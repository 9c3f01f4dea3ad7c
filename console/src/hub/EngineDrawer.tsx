// All that the Hub knows of one engine.
import { Alert, Button, Drawer, Group, Stack, Table, Text } from "@mantine/core";
import { useState } from "react";
import { useAction, useApi } from "../api/hooks";
import { usePerson } from "../session/session";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/ErrorNote";
import { dateTime, duration, number } from "../ui/words";
import { EngineDialog, showInvitation } from "./EngineDialog";
import { EngineState, type FleetEngine, noteOn } from "./standing";

export function EngineDrawer({ engineId, onClose }: { engineId: string; onClose: () => void }) {
  const { administrator } = usePerson();
  const query = useApi("list_engines", { engineId }, { refetchInterval: 3000 });
  return (
    <Drawer opened title={engineId} onClose={onClose} size={520}>
      <Loaded query={query}>
        {({ engines: [engine] }) =>
          engine ? (
            <Stack gap="sm">
              <Facts engine={engine} />
              {administrator && <Actions engine={engine} onRemoved={onClose} />}
              <Troubles engine={engine} />
            </Stack>
          ) : (
            <Text size="sm">There is no such engine.</Text>
          )
        }
      </Loaded>
    </Drawer>
  );
}

function Facts({ engine }: { engine: FleetEngine }) {
  const { report, lastSeen } = engine;
  const oldest = report?.waiting ? `, the oldest for ${duration(report.oldestSeconds)}` : "";
  const facts = {
    State: <EngineState engine={engine} />,
    Description: engine.description,
    "Zone on the Hub": engine.zone,
    Version: engine.version,
    "Last seen": lastSeen && dateTime(lastSeen),
    ...(report && {
      "Access allowed": report.mcpEnabled ? report.access : "None, while its MCP is off",
      "Zones allowed": report.allZones ? "All" : report.zones.join(", ") || "None",
      "Patient data": report.contentSwitch ? "Can leave: its content switch is on" : "Withheld",
      Channels: `${number(report.started)} of ${number(report.channels)} started`,
      Waiting: `${number(report.waiting)}${oldest}`,
      Errors: number(report.errors),
    }),
  };
  return (
    <Table highlightOnHover={false} layout="fixed" style={{ overflowWrap: "anywhere" }}>
      <Table.Tbody>
        {Object.entries(facts)
          .filter(([, fact]) => fact)
          .map(([name, fact]) => (
            <Table.Tr key={name}>
              <Table.Th scope="row" w={140}>
                {name}
              </Table.Th>
              <Table.Td>{fact}</Table.Td>
            </Table.Tr>
          ))}
      </Table.Tbody>
    </Table>
  );
}

function Troubles({ engine }: { engine: FleetEngine }) {
  const { troubles = [], troubleCount = 0 } = engine.report ?? {};
  if (!troubles.length) return <Text size="sm">{noteOn(engine)}</Text>;
  return (
    <>
      {[...troubles.entries()].map(([place, { about, text }]) => (
        <Alert key={place} role="note" color="orange" p="xs" title={about}>
          <bdi style={{ overflowWrap: "anywhere" }}>{text}</bdi>
        </Alert>
      ))}
      {troubleCount > troubles.length && (
        <Text size="sm" c="dimmed">
          And {number(troubleCount - troubles.length)} more. An assistant gets all with get_status.
        </Text>
      )}
    </>
  );
}

function Actions({ engine, onRemoved }: { engine: FleetEngine; onRemoved: () => void }) {
  const { id, zone, description } = engine;
  const [isChanging, setChanging] = useState(false);
  const remove = useAction("remove_engine", { refreshes: ["list_engines"], onSuccess: onRemoved });
  const invite = useAction("invite_engine", {
    refreshes: ["list_engines"],
    onSuccess: showInvitation,
  });
  const askToRemove = async () => {
    const body =
      "The engine runs on, but the Hub no longer reaches it. Its return takes a new code.";
    if (await confirm({ title: `Remove ${id}?`, body, action: "Remove", danger: true })) {
      remove.mutate({ id });
    }
  };
  return (
    <Group gap="xs">
      {engine.codeExpires && (
        <Button onClick={() => invite.mutate({ id, zone, description })}>Make a new code</Button>
      )}
      <Button variant="default" onClick={() => setChanging(true)}>
        Change
      </Button>
      <Button variant="light" color="red" onClick={askToRemove}>
        Remove from the Hub
      </Button>
      {isChanging && <EngineDialog engine={engine} onClose={() => setChanging(false)} />}
    </Group>
  );
}
