// Values by name, such as headers. A row that has no name yet stays on the page but is not saved.
import { CloseButton, Group, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { type FieldProps, useForm } from "./context";
import { AddButton, Section } from "./GroupFields";
import { type Json, objectOf, same, textOf } from "./json";
import { nounOf } from "./labels";
import { ProblemNote } from "./ProblemNote";
import { fromTyped, toTyped } from "./TextFields";

type Row = [name: string, text: string];

export function MapField(props: FieldProps) {
  const { readOnly } = useForm();
  const value = objectOf(props.value);
  const holdsAnything = props.schema.additionalProperties === true;
  const noun = nounOf(props.name).replace(/s$/, "");
  // Of two rows with one name the first counts, so that typing a longer name harms no other.
  const asMap = (rows: Row[]): Json =>
    Object.fromEntries(
      rows
        .filter(([name], index) => name && rows.findIndex(([other]) => other === name) === index)
        .map(([name, text]) => [name, holdsAnything ? fromTyped(text) : text]),
    );
  const [typed, setTyped] = useState<Row[]>([]);
  const rows = same(asMap(typed), value)
    ? typed
    : Object.entries(value).map(
        ([name, each]): Row => [name, holdsAnything ? toTyped(each) : textOf(each)],
      );
  const put = (changed: Row[]) => {
    const map = asMap(changed);
    setTyped(changed);
    props.onChange(Object.keys(map).length > 0 ? map : undefined);
  };
  const nameError = ([name, text]: Row, index: number) => {
    if (!name) return text && "Give it a name.";
    return rows.findIndex(([other]) => other === name) < index && "This name is taken.";
  };
  if (readOnly && rows.length === 0) return null;
  return (
    <Section field={props}>
      <Stack gap={6}>
        {rows.map((row, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a row's name changes as it is typed
          <Group key={index} gap={6} wrap="nowrap" align="start">
            <TextInput
              flex={2}
              aria-label={`Name of ${noun} ${index + 1}`}
              placeholder="Name"
              readOnly={readOnly}
              value={row[0]}
              error={nameError(row, index)}
              onChange={(event) => put(rows.with(index, [event.target.value, row[1]]))}
            />
            <TextInput
              flex={3}
              aria-label={`Value of ${noun} ${index + 1}`}
              placeholder="Value"
              readOnly={readOnly}
              value={row[1]}
              onChange={(event) => put(rows.with(index, [row[0], event.target.value]))}
            />
            {!readOnly && (
              <CloseButton
                mt={4}
                aria-label={`Remove ${noun} ${index + 1}`}
                onClick={() => put(rows.toSpliced(index, 1))}
              />
            )}
          </Group>
        ))}
        <ProblemNote problems={props.problems} />
        {!readOnly && <AddButton onClick={() => put([...rows, ["", ""]])}>Add {noun}</AddButton>}
      </Stack>
    </Section>
  );
}
