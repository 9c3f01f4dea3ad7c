// A password or key. The engine never sends one back, so the field only says that one is saved.
import { CloseButton, TextInput } from "@mantine/core";
import { useState } from "react";
import { type FieldProps, useInputProps } from "./context";
import { isObject, textOf, WITHHELD } from "./json";

export function SecretField(props: FieldProps) {
  const { value, onChange } = props;
  const input = useInputProps(props);
  const isSaved = value === WITHHELD || isObject(value);
  // Emptying the field again goes back to the saved one. The button removes that.
  const [saved, setSaved] = useState<unknown>();
  const text = isSaved ? "" : textOf(value);
  const isKey = text.includes("\n");
  const put = (typed: string) => {
    if (isSaved) setSaved(value);
    onChange(typed || (isSaved ? value : saved));
  };
  const remove = () => {
    setSaved(undefined);
    onChange(undefined);
  };
  let placeholder = input.readOnly ? "Not set" : "Type it, or {v:name}";
  if (isSaved) placeholder = input.readOnly ? "Saved" : "Saved. Type to replace it.";
  if (isKey) placeholder = `Pasted: ${text.trim().split("\n").length} lines`;
  return (
    <TextInput
      {...input}
      type={/^\{[\w-]+:[\w-]+\}$/.test(text) ? "text" : "password"}
      autoComplete="new-password"
      placeholder={placeholder}
      value={isKey ? "" : text}
      onChange={(event) => put(event.target.value)}
      onPaste={(event) => {
        // An input would drop the line breaks of a key.
        const pasted = event.clipboardData.getData("text");
        if (input.readOnly || !pasted.trim().includes("\n")) return;
        event.preventDefault();
        put(pasted);
      }}
      rightSection={
        value != null &&
        !input.readOnly && <CloseButton aria-label={`Remove: ${input.label}`} onClick={remove} />
      }
    />
  );
}
