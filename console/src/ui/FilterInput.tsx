import { TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";

interface Props {
  label: string;
  placeholder?: string;
  value: string;
  onChange: (value: string) => void;
}

/** Narrows a list as one types. */
export function FilterInput({ label, placeholder = label, value, onChange }: Props) {
  return (
    <TextInput
      size="xs"
      w={240}
      type="search"
      autoComplete="off"
      aria-label={label}
      placeholder={placeholder}
      leftSection={<IconSearch size={14} />}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
