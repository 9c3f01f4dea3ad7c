// An object's fields: those that matter at once, and the others from a menu.
import { Button, Menu, Stack, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useForm } from "./context";
import { Field } from "./Field";
import { type Json, withKey } from "./json";
import { helpOf, inReadingOrder, isUsual, labelOf } from "./labels";
import { ProblemNote } from "./ProblemNote";
import { type Problem, under } from "./problems";
import { blank, resolve, type Schema } from "./schema";

export interface Layout {
  /** The keys to show, in this order. The problems of the others are for the caller to show. */
  only?: string[];
  /** Keys that the caller shows, and their problems too. */
  omit?: string[];
  /** Shows every key at once. */
  showAll?: boolean;
}

interface Props extends Layout {
  schema: Schema;
  value: Json;
  onChange: (value: Json) => void;
  problems: Problem[];
}

export function ObjectFields({
  schema,
  value,
  onChange,
  problems,
  only,
  omit = [],
  showAll,
}: Props) {
  const { root, readOnly } = useForm();
  // A field that was touched stays, though it is emptied.
  const [opened, setOpened] = useState<string[]>([]);
  const [added, setAdded] = useState<string>();
  const properties = schema.properties ?? {};
  const schemaOf = (key: string) => resolve(properties[key] ?? {}, root);
  const keys = (only ?? inReadingOrder(Object.keys(properties))).filter(
    (key) => key in properties && !omit.includes(key) && !(key === "type" && schemaOf(key).const),
  );
  const isShown = (key: string) =>
    showAll ||
    value[key] !== undefined ||
    opened.includes(key) ||
    schema.required?.includes(key) ||
    isUsual(key, value) ||
    under(problems, key).length > 0;
  const open = (key: string) => opened.includes(key) || setOpened([...opened, key]);
  const add = (key: string) => {
    open(key);
    setAdded(key);
    const wanted = schemaOf(key);
    if (wanted.nullable && wanted.properties && !wanted.writeOnly) {
      onChange(withKey(value, key, blank(wanted)));
    }
  };
  const own = problems.filter(({ path: [key = ""] }) =>
    only ? false : !keys.includes(key) && !omit.includes(key),
  );
  const more = keys.filter((key) => !isShown(key));
  return (
    <Stack gap="sm" className="fields">
      <ProblemNote problems={own} />
      {keys.filter(isShown).map((key) => (
        <div key={key} className="field" ref={key === added ? reveal : undefined}>
          <Field
            name={key}
            schema={schemaOf(key)}
            holder={value}
            value={value[key]}
            required={schema.required?.includes(key)}
            problems={under(problems, key)}
            showAll={showAll}
            onChange={(changed) => {
              open(key);
              onChange(withKey(value, key, changed));
            }}
          />
        </div>
      ))}
      {!readOnly && more.length > 0 && (
        <Menu position="bottom-start" width={340} shadow="md">
          <Menu.Target>
            <Button
              variant="subtle"
              size="compact-xs"
              mr="auto"
              leftSection={<IconPlus size={13} />}
            >
              {summaryOf(more)}
            </Button>
          </Menu.Target>
          <Menu.Dropdown className="long-menu">
            {more.map((key) => (
              <Menu.Item key={key} onClick={() => add(key)}>
                {labelOf(key)}
                <Text size="xs" c="dimmed" lineClamp={2}>
                  {helpOf(schemaOf(key))}
                </Text>
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
    </Stack>
  );
}

function reveal(field: HTMLElement | null) {
  field?.scrollIntoView({ block: "nearest" });
}

/** Names the first few, so that the menus of nested forms can be told apart. */
function summaryOf(keys: string[]) {
  const labels = keys.map(labelOf).map((label) => label.replace(/ \(.*/, ""));
  return labels.slice(0, 3).join(", ") + (labels.length > 3 ? "…" : "");
}
