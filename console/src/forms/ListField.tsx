// A list whose order matters, such as a mapping's functions. Items move by dragging or by buttons.
import { ActionIcon, Badge, Group, Menu, Paper, Stack, Text, UnstyledButton } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconChevronRight, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { type FieldProps, useForm } from "./context";
import { Field } from "./Field";
import { AddButton, Section } from "./GroupFields";
import { isObject, listOf, objectOf, textOf } from "./json";
import { helpOf, labelOf, nounOf } from "./labels";
import { ObjectFields } from "./ObjectFields";
import { ProblemNote } from "./ProblemNote";
import { underItem } from "./problems";
import { blank, type Schema, variantsOf } from "./schema";

export function ListField(props: FieldProps & { items: Schema }) {
  const { name, items: itemSchema, onChange, problems } = props;
  const { root, readOnly } = useForm();
  const items = listOf(props.value);
  const variants = variantsOf(itemSchema, root);
  const noun = name.endsWith("s") ? nounOf(name).slice(0, -1) : "entry";
  const [open, setOpen] = useState<number | null>(items.length === 1 ? 0 : null);
  const [dragged, setDragged] = useState<number | null>(null);
  const [over, setOver] = useState<number | null>(null);

  const put = (changed: unknown[], opening: number | null) => {
    onChange(changed.length > 0 ? changed : undefined);
    setOpen(opening);
  };
  const add = (item: unknown) => put([...items, item], items.length);
  const move = (from: number, to: number) =>
    put(items.toSpliced(from, 1).toSpliced(to, 0, items[from]), open === from ? to : null);

  const card = (item: unknown, index: number) => {
    const type = textOf(objectOf(item).type);
    const schema = variants.get(type) ?? itemSchema;
    const title = `${noun} ${index + 1}`;
    const own = underItem(problems, items, index);
    const change = (changed: unknown) => onChange(items.with(index, changed ?? ""));
    const isTarget = dragged !== null && over === index && dragged !== index;
    const landing = isTarget ? (dragged < index ? "after" : "before") : undefined;
    return (
      <Paper
        withBorder
        key={index}
        role="group"
        aria-label={title}
        className="item"
        data-landing={landing}
      >
        <Group
          gap={2}
          wrap="nowrap"
          px={6}
          draggable={!readOnly}
          onDragStart={() => setDragged(index)}
          onDragEnd={() => setDragged(null)}
          onDragEnter={() => setOver(index)}
          onDragOver={(event) => dragged !== null && event.preventDefault()}
          onDrop={() => dragged !== null && move(dragged, index)}
        >
          <UnstyledButton
            className="item-title"
            aria-expanded={open === index}
            onClick={() => setOpen(open === index ? null : index)}
          >
            <IconChevronRight size={14} />
            <Text span size="sm" fw={600} flex="none">
              {variants.size > 0 ? `${index + 1}. ${labelOf(type)}` : labelOf(title)}
            </Text>
            <Text span size="xs" c="dimmed" truncate>
              {gistOf(item)}
            </Text>
          </UnstyledButton>
          {own.length > 0 && (
            <Badge color="red" size="sm" flex="none" title="Problems">
              {own.length}
            </Badge>
          )}
          {!readOnly && items.length > 1 && (
            <>
              <ActionIcon
                size="sm"
                aria-label={`Move ${title} up`}
                disabled={index === 0}
                onClick={() => move(index, index - 1)}
              >
                <IconArrowUp size={14} />
              </ActionIcon>
              <ActionIcon
                size="sm"
                aria-label={`Move ${title} down`}
                disabled={index === items.length - 1}
                onClick={() => move(index, index + 1)}
              >
                <IconArrowDown size={14} />
              </ActionIcon>
            </>
          )}
          {!readOnly && (
            <ActionIcon
              size="sm"
              aria-label={`Remove ${title}`}
              onClick={() => put(items.toSpliced(index, 1), null)}
            >
              <IconTrash size={14} />
            </ActionIcon>
          )}
        </Group>
        {open === index && (
          <div className="item-body">
            {schema.properties ? (
              <ObjectFields
                schema={schema}
                value={objectOf(item)}
                onChange={change}
                problems={own}
              />
            ) : (
              <Field name={noun} schema={schema} value={item} onChange={change} problems={own} />
            )}
          </div>
        )}
      </Paper>
    );
  };

  if (readOnly && items.length === 0) return null;
  return (
    <Section field={props}>
      <Stack gap={6}>
        <ProblemNote problems={problems.filter((each) => each.path.length === 0)} />
        {items.map(card)}
        {!readOnly && variants.size === 0 && (
          <AddButton onClick={() => add(itemSchema.properties ? blank(itemSchema) : "")}>
            Add {noun}
          </AddButton>
        )}
        {!readOnly && variants.size > 0 && (
          <Menu position="bottom-start" width={340} shadow="md">
            <Menu.Target>
              <AddButton>Add {noun}</AddButton>
            </Menu.Target>
            <Menu.Dropdown className="long-menu">
              {[...variants].map(([type, variant]) => (
                <Menu.Item key={type} onClick={() => add({ type, ...blank(variant) })}>
                  {labelOf(type)}
                  <Text size="xs" c="dimmed">
                    {helpOf(variant)}
                  </Text>
                </Menu.Item>
              ))}
            </Menu.Dropdown>
          </Menu>
        )}
      </Stack>
    </Section>
  );
}

/** An item in a line: its description, or else its settings, the first without its key. */
function gistOf(item: unknown) {
  if (typeof item === "string") return item.slice(0, 100);
  const { type: _, description, ...others } = objectOf(item);
  const parts = Object.entries(others).map(([key, value], index) => {
    const values = [value].flat();
    if (value === true || values.some(isObject)) return nounOf(key);
    return `${index > 0 ? `${nounOf(key)} ` : ""}${values.join(", ")}`;
  });
  return (textOf(description) || parts.join(" · ")).slice(0, 100);
}
