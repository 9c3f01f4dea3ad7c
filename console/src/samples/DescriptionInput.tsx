import { TextInput, type TextInputProps } from "@mantine/core";

export function DescriptionInput(props: TextInputProps) {
  return (
    <TextInput
      label="Description"
      description="AI assistants can see this, even when they cannot see the message. Name no patient."
      placeholder="Such as: admission with two allergies"
      autoComplete="off"
      {...props}
    />
  );
}
