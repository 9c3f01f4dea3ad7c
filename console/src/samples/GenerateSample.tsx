import { Button, Group, NumberInput, Select } from "@mantine/core";
import { IconWand } from "@tabler/icons-react";
import { useState } from "react";
import { useAction, useApi } from "../api/hooks";

/** Makes an HL7 message about a patient who does not exist. */
export function GenerateSample({ onMade }: { onMade: (body: string, title: string) => void }) {
  const kinds = useApi("list_invented_kinds", {}, { staleTime: Infinity }).data;
  const [messageType, setMessageType] = useState("ADT^A01");
  const [version, setVersion] = useState("2.5.1");
  const [seed, setSeed] = useState<string | number>("");
  const making = useAction("generate_sample", {
    onSuccess: (made, { messageType: type }) =>
      onMade(made.body, `${kinds?.messageTypes[type] ?? type}, invented with seed ${made.seed}`),
  });
  const types = Object.entries(kinds?.messageTypes ?? {});
  return (
    <Group align="end" gap="xs">
      <Select
        label="Type"
        flex={1}
        miw={200}
        searchable
        allowDeselect={false}
        data={types.map(([value, title]) => ({ value, label: `${value} · ${title}` }))}
        value={messageType}
        onChange={(value) => value && setMessageType(value)}
      />
      <Select
        label="Version"
        w={90}
        allowDeselect={false}
        data={kinds?.versions}
        value={version}
        onChange={(value) => value && setVersion(value)}
      />
      <NumberInput
        label="Seed"
        placeholder="Random"
        w={100}
        allowDecimal={false}
        allowNegative={false}
        hideControls
        value={seed}
        onChange={setSeed}
      />
      <Button
        variant="light"
        leftSection={<IconWand size={15} />}
        loading={making.isPending}
        onClick={() => making.mutate({ messageType, version, seed: seed === "" ? null : +seed })}
      >
        Invent one
      </Button>
    </Group>
  );
}
