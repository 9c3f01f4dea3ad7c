// A form made from an object's JSON Schema.
import type { ReactNode } from "react";
import { FormContext, type Surroundings } from "./context";
import type { Json } from "./json";
import { type Layout, ObjectFields } from "./ObjectFields";
import type { Problem } from "./problems";
import { resolve, type Schema } from "./schema";
import "./forms.css";

interface Props extends Partial<Surroundings>, Layout {
  schema: Schema;
  value: Json;
  onChange: (value: Json) => void;
  /** With paths that start at `value`, such as a refusal's. */
  problems?: Problem[];
}

export function SchemaForm(props: Props): ReactNode {
  const {
    schema,
    root = schema,
    readOnly,
    zone,
    channelId,
    format,
    problems = [],
    ...rest
  } = props;
  return (
    <FormContext value={{ root, readOnly, zone, channelId, format }}>
      <ObjectFields {...rest} schema={resolve(schema, root)} problems={problems} />
    </FormContext>
  );
}
