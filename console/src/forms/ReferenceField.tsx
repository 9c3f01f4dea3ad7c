// Picks another saved object that the zone can use.
import { ActionIcon, MultiSelect, Select, Tooltip } from "@mantine/core";
import { IconExternalLink, IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { addressOf, addressOfNew } from "../library/addresses";
import { type Kind, outlinesOf } from "../library/outlines";
import { type FieldProps, useForm, useInputProps } from "./context";
import { listOf, textOf } from "./json";
import type { Schema } from "./schema";

const REFERENCES: Record<string, { kind: Kind; type?: string }> = {
  variable: { kind: "variable" },
  text: { kind: "variable", type: "text" },
  password: { kind: "variable", type: "password" },
  table: { kind: "variable", type: "table" },
  connection: { kind: "connection" },
  database: { kind: "connection", type: "database" },
  webService: { kind: "connection", type: "webService" },
  channel: { kind: "channel" },
  function: { kind: "function" },
};

export function referenceIn(schema: Schema) {
  return schema["x-checks"]?.map((name) => REFERENCES[name]).find(Boolean);
}

/** With `items`, it picks several. */
export function ReferenceField(props: FieldProps & { items?: Schema }) {
  const { kind = "channel", type } = referenceIn(props.items ?? props.schema) ?? {};
  const { zone } = useForm();
  const input = useInputProps(props);
  // The object may have been made in another tab just now.
  const { data: outlines = [] } = useQuery({ ...outlinesOf(kind), refetchOnWindowFocus: true });
  const usable = outlines
    .filter(
      (each) => (!type || each.type === type) && (!zone || [zone, "default"].includes(each.zone)),
    )
    .map((each) => each.id);
  const picked = (props.items ? listOf(props.value) : [props.value]).map(textOf).filter(Boolean);
  const common = {
    ...input,
    data: [...new Set([...usable, ...picked])],
    searchable: true,
    limit: 100,
    nothingFoundMessage: `No such ${kind} yet`,
  };
  if (props.items) {
    return (
      <MultiSelect
        {...common}
        value={picked}
        onChange={(ids) => props.onChange(ids.length > 0 ? ids : undefined)}
      />
    );
  }
  const [id] = picked;
  const label = id ? `Open ${id} in a new tab` : `Make a ${kind} in a new tab`;
  const link = (
    <Tooltip label={label}>
      <ActionIcon
        component="a"
        href={id ? addressOf(kind, id) : addressOfNew(kind)}
        target="_blank"
        aria-label={label}
      >
        {id ? <IconExternalLink size={15} /> : <IconPlus size={15} />}
      </ActionIcon>
    </Tooltip>
  );
  return (
    <Select
      {...common}
      placeholder={`Choose a ${kind}`}
      value={id ?? null}
      onChange={(chosen) => props.onChange(chosen ?? undefined)}
      rightSection={link}
      rightSectionPointerEvents="all"
    />
  );
}
