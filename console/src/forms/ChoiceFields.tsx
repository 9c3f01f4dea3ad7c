// Fields that are picked: one of several, on or off, or a list of short values.
import { MultiSelect, Select, Switch, TagsInput } from "@mantine/core";
import { type FieldProps, useFormSchemas, useInputProps } from "./context";
import { listOf, textOf } from "./json";
import { labelOf } from "./labels";
import { errorText } from "./problems";
import { checks, type Schema } from "./schema";

export function ChoiceField(props: FieldProps) {
  const { schema, value, required } = props;
  const isFormat = schema["x-holds"] === "format";
  const formats = useFormSchemas(isFormat).data?.formats ?? {};
  const choices: unknown[] = isFormat ? Object.keys(formats) : (schema.enum ?? [true, false]);
  const shown = (choice: unknown) => (isFormat ? labelOf(textOf(choice)) : textOf(choice));
  const listed = new Set([...choices, value].map(textOf).filter(Boolean));
  return (
    <Select
      {...useInputProps(props)}
      data={[...listed].map((each) => ({ value: each, label: shown(each) }))}
      value={textOf(value) || null}
      placeholder={shown(schema.default) || (required ? "Choose" : "Default")}
      allowDeselect={!required}
      onChange={(chosen) => props.onChange(choices.find((each) => textOf(each) === chosen))}
    />
  );
}

export function SwitchField(props: FieldProps) {
  const { label, description, error, readOnly } = useInputProps(props);
  const usual = props.schema.default;
  return (
    <Switch
      {...{ label, description, error }}
      aria-readonly={readOnly}
      checked={/^(true|yes|on|1)$/i.test(textOf(props.value ?? usual))}
      onChange={({ target: { checked } }) =>
        readOnly || props.onChange(checked === usual ? undefined : checked)
      }
    />
  );
}

export function WordsField(props: FieldProps & { items: Schema }) {
  const { items, schema, problems } = props;
  const words = listOf(props.value).map(textOf);
  const named = problems.map((each) => ({
    ...each,
    path: each.path.map((step) => words[Number(step)] ?? step),
  }));
  const common = {
    ...useInputProps(props),
    error: errorText(named),
    value: words,
    onChange: (changed: string[]) => props.onChange(changed.length > 0 ? changed : undefined),
  };
  const usual = words.length === 0 && listOf(schema.default).join(", ");
  if (items.enum)
    return (
      <MultiSelect {...common} data={items.enum.map(textOf)} placeholder={usual || undefined} />
    );
  return (
    <TagsInput
      {...common}
      placeholder={usual || (common.readOnly ? undefined : "Type, then Enter")}
      splitChars={checks(items, "path") ? [] : [","]}
      isDuplicate={(word, others) => others.includes(word)}
    />
  );
}
