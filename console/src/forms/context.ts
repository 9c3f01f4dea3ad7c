import { createContext, useContext } from "react";
import { useApi } from "../api/hooks";
import type { Json } from "./json";
import { helpOf, labelOf } from "./labels";
import { errorText, type Problem } from "./problems";
import type { Schema } from "./schema";

export interface Surroundings {
  /** Holds the definitions that schemas refer to. */
  root: Schema;
  readOnly?: boolean;
  /** Pickers offer what this zone can use. */
  zone?: string;
  /** Whose samples the Node Lookup shows. */
  channelId?: string;
  /** For formatOptions that stand beside no format. */
  format?: string;
}

export const FormContext = createContext<Surroundings>({ root: {} });

export function useForm() {
  return useContext(FormContext);
}

export function useFormSchemas(enabled = true) {
  return useApi("get_form_schemas", {}, { staleTime: Infinity, enabled });
}

export interface FieldProps {
  name: string;
  label?: string;
  /** Resolved. */
  schema: Schema;
  value: unknown;
  /** Undefined leaves the key out. */
  onChange: (value: unknown) => void;
  /** With paths that start at this field. */
  problems: Problem[];
  required?: boolean;
  /** The object that this is a key of. */
  holder?: Json;
}

/** What every input takes. */
export function useInputProps({ name, label, schema, problems, required }: FieldProps) {
  const { readOnly } = useForm();
  return {
    label: label ?? labelOf(name),
    description: helpOf(schema),
    error: errorText(problems),
    required: required && !readOnly,
    readOnly,
  };
}
