// Fields that hold an object: a plain one, one of several types, or a format's options.
import { Button, CloseButton, Group, Select, Stack, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { type ReactNode, useId } from "react";
import { type FieldProps, useForm, useFormSchemas, useInputProps } from "./context";
import { type Json, objectOf, textOf } from "./json";
import { helpOf, labelOf, nounOf } from "./labels";
import { ObjectFields } from "./ObjectFields";
import { errorText, under } from "./problems";
import { SchemaForm } from "./SchemaForm";
import { blank, variantsOf } from "./schema";

export function Section(props: { field: FieldProps; action?: ReactNode; children: ReactNode }) {
  const { label, description } = useInputProps(props.field);
  const id = useId();
  return (
    <fieldset className="section" aria-labelledby={id}>
      <Group justify="space-between" wrap="nowrap">
        <Text id={id} size="sm" fw={600}>
          {label}
        </Text>
        {props.action}
      </Group>
      <Text size="xs" c="dimmed" mb={6}>
        {description}
      </Text>
      {props.children}
    </fieldset>
  );
}

export function AddButton({ children, ...rest }: { children: ReactNode; onClick?: () => void }) {
  return (
    <Button
      variant="light"
      size="compact-sm"
      fz="xs"
      mr="auto"
      leftSection={<IconPlus size={14} />}
      {...rest}
    >
      {children}
    </Button>
  );
}

const unlessEmpty = (value: Json) => (Object.keys(value).length > 0 ? value : undefined);

export function GroupField(props: FieldProps & { showAll?: boolean }) {
  const { name, schema, value, onChange, problems, showAll } = props;
  const { readOnly } = useForm();
  if (schema.nullable && value == null) {
    return readOnly ? null : (
      <Section field={props}>
        <AddButton onClick={() => onChange(blank(schema))}>Add {nounOf(name)}</AddButton>
      </Section>
    );
  }
  const remove = schema.nullable && !readOnly && (
    <CloseButton
      size="sm"
      aria-label={`Remove ${nounOf(name)}`}
      onClick={() => onChange(undefined)}
    />
  );
  return (
    <Section field={props} action={remove}>
      <div className="nested">
        <ObjectFields
          schema={schema}
          value={objectOf(value)}
          problems={problems}
          showAll={showAll && !schema.nullable}
          onChange={(changed) => onChange(schema.nullable ? changed : unlessEmpty(changed))}
        />
      </div>
    </Section>
  );
}

export function UnionField(props: FieldProps) {
  const { schema, onChange, problems } = props;
  const { root } = useForm();
  const input = useInputProps(props);
  const variants = variantsOf(schema, root);
  const value = objectOf(props.value);
  const type = textOf(value.type);
  const variant = variants.get(type);
  return (
    <Stack gap="sm">
      <Select
        {...input}
        description={helpOf(variant ?? {}) ?? input.description}
        error={
          errorText(variant || !type ? [] : under(problems, "type")) ??
          (!variant && input.error && "Choose one.")
        }
        placeholder={props.required ? "Choose" : "None"}
        data={[...variants.keys()].map((each) => ({ value: each, label: labelOf(each) }))}
        value={variant ? type : null}
        allowDeselect={!props.required}
        searchable={variants.size > 8}
        onChange={(chosen) =>
          onChange(chosen ? { type: chosen, ...blank(variants.get(chosen) ?? {}) } : undefined)
        }
      />
      {variant && (
        <ObjectFields
          key={type}
          schema={variant}
          value={value}
          onChange={onChange}
          problems={problems}
        />
      )}
    </Stack>
  );
}

export function FormatOptionsField(props: FieldProps) {
  const { format, readOnly } = useForm();
  const name = textOf(props.holder?.format) || format || "hl7";
  const schema = useFormSchemas().data?.formats[name];
  if (!schema) return null;
  return (
    <Section field={{ ...props, label: `${labelOf(name)} options`, schema: {} }}>
      <div className="nested">
        <SchemaForm
          key={name}
          schema={schema}
          value={objectOf(props.value)}
          onChange={(changed) => props.onChange(unlessEmpty(changed))}
          problems={props.problems}
          readOnly={readOnly}
        />
      </div>
    </Section>
  );
}
