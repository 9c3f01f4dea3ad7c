// Reads a CSV file, and shows how it was understood before it replaces the rows.
import { Button, FileButton, Group, Modal, Stack, Table, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconUpload } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { call, type Result } from "../api/client";
import { useFormSchemas } from "../forms/context";
import type { Json } from "../forms/json";
import { SchemaForm } from "../forms/SchemaForm";
import { Loaded } from "../ui/ErrorNote";
import { count } from "../ui/words";
import { base64Of } from "../viewer/files";

interface Props {
  /** Those that the file must have. */
  columns: string[];
  onRead: (table: Result<"read_table">) => void;
}

export function CsvImport({ columns, onRead }: Props) {
  const [file, setFile] = useState<File | null>(null);
  const forget = useRef<() => void>(null);
  const close = () => {
    setFile(null);
    forget.current?.();
  };
  return (
    <>
      <FileButton accept=".csv,.tsv,.txt" resetRef={forget} onChange={setFile}>
        {(props) => (
          <Button {...props} variant="default" leftSection={<IconUpload size={14} />}>
            Import CSV
          </Button>
        )}
      </FileButton>
      {file && (
        <Modal opened onClose={close} title={`Import ${file.name}`} size={680}>
          <Preview {...{ file, columns, onRead, close }} />
        </Modal>
      )}
    </>
  );
}

function Preview({ file, columns, onRead, close }: Props & { file: File; close: () => void }) {
  const [typed, setTyped] = useState<Json>({});
  const [formatOptions] = useDebouncedValue(typed, 400);
  const query = useQuery({
    queryKey: ["read_table", file.name, formatOptions],
    queryFn: async () =>
      call("read_table", { content: await base64Of(file), formatOptions, columns }),
    gcTime: 0,
  });
  const table = query.data;
  return (
    <Stack gap="sm">
      <Loaded query={query}>
        {({ columns: head, rows }) => (
          <>
            <Text size="sm">
              The file has {count(rows.length, "row")}. They replace those of the table.
            </Text>
            <Table withTableBorder layout="fixed" data={{ head, body: rows.slice(0, 5) }} />
          </>
        )}
      </Loaded>
      <SchemaForm
        schema={useFormSchemas().data?.formats.csv ?? {}}
        only={["separator", "encoding", "skipLines"]}
        value={typed}
        onChange={setTyped}
      />
      <Group justify="end" gap="xs">
        <Button variant="default" onClick={close}>
          Cancel
        </Button>
        <Button
          disabled={!table}
          onClick={() => {
            if (table) onRead(table);
            close();
          }}
        >
          Replace the rows
        </Button>
      </Group>
    </Stack>
  );
}
