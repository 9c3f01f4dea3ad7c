// Fields that are typed. They keep the text as it is, and leave judging it to the engine.
import { ActionIcon, Checkbox, Textarea, TextInput, Tooltip } from "@mantine/core";
import { IconQuote } from "@tabler/icons-react";
import { type ChangeEvent, useState } from "react";
import { type FieldProps, useInputProps } from "./context";
import { same, textOf } from "./json";
import { checks } from "./schema";
import { useTool } from "./tools";

const MEANS_SOMETHING_EMPTY = ["value", "equals", "default"];
const LONG = ["description", "wsdl"];

export function TextField(props: FieldProps) {
  const { name, schema, value, onChange } = props;
  const input = useInputProps(props);
  const tool = useTool(props);
  const text = textOf(value);
  const isNumber = schema.type === "integer" || schema.type === "number";
  const isCode = checks(schema, "path", "template", "outgoing") || schema["x-holds"];
  const common = {
    ...input,
    value: text,
    placeholder: value === "" && schema.nullable ? "Empty text" : textOf(schema.default),
    autoComplete: "off",
    spellCheck: name === "description",
    classNames: isCode ? { input: "monospace" } : undefined,
    onChange: ({ target: { value: typed } }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      // A number may also be a tag, such as {v:port}.
      onChange(
        isNumber && /^-?[\d.]+$/.test(typed) && String(Number(typed)) === typed
          ? Number(typed)
          : typed || undefined,
      ),
  };
  if (LONG.includes(name) || schema["x-holds"] === "pem" || /[\r\n]/.test(text)) {
    return <Textarea {...common} autosize maxRows={6} />;
  }
  if (schema.nullable && schema.default != null) {
    const off = (
      <Checkbox
        size="xs"
        label="Off"
        aria-label={`${input.label} off`}
        checked={value === null}
        onChange={(event) => input.readOnly || onChange(event.target.checked ? null : undefined)}
      />
    );
    return (
      <TextInput
        {...common}
        placeholder={value === null ? "Off" : common.placeholder}
        rightSection={off}
        rightSectionWidth={62}
      />
    );
  }
  const empty = MEANS_SOMETHING_EMPTY.includes(name) && !text && !input.readOnly && (
    <Tooltip label="Use empty text">
      <ActionIcon
        aria-label="Use empty text"
        aria-pressed={value === ""}
        variant={value === "" ? "light" : "subtle"}
        onClick={() => onChange(value === "" ? undefined : "")}
      >
        <IconQuote size={15} />
      </ActionIcon>
    </Tooltip>
  );
  return <TextInput {...common} rightSection={empty || tool} />;
}

/** JSON where that changes no spelling, and else text: 7 is a number, and 007 is not. */
export function fromTyped(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "number" && String(value) !== text ? text : value;
  } catch {
    return text;
  }
}

export function toTyped(value: unknown) {
  const isPlain = typeof value === "string" && fromTyped(value) === value && !/[\r\n]/.test(value);
  return isPlain ? value : (JSON.stringify(value) ?? "");
}

export function AnyField(props: FieldProps) {
  const [typed, setTyped] = useState("");
  return (
    <TextInput
      {...useInputProps(props)}
      placeholder="Text, a number or JSON"
      value={same(fromTyped(typed), props.value) ? typed : toTyped(props.value)}
      onChange={({ target: { value } }) => {
        setTyped(value);
        props.onChange(value ? fromTyped(value) : undefined);
      }}
    />
  );
}
