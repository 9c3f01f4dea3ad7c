// The tools that help with a field: the Node Lookup, and the testers of expressions.
import type { ReactNode } from "react";
import { ExpressionTesterButton } from "../lookup/ExpressionTesterButton";
import { NodeLookupButton } from "../lookup/NodeLookupButton";
import { type FieldProps, useForm } from "./context";
import { textOf } from "./json";
import { checks } from "./schema";

const DATE_TAG = /(?<=\{SYSTEM_DATE\[)[^\]]*(?=\]\})/;

export function useTool({ schema, value, onChange }: FieldProps): ReactNode {
  const { channelId, format, readOnly } = useForm();
  const text = textOf(value);
  const picking = (pick: (picked: string) => void) => ({ onPick: readOnly ? undefined : pick });
  const kind = schema["x-holds"];
  if (kind === "cron" || kind === "regex") {
    return <ExpressionTesterButton kind={kind} value={text} {...picking(onChange)} />;
  }
  if (checks(schema, "path")) {
    return <NodeLookupButton {...{ channelId, format }} value={text} {...picking(onChange)} />;
  }
  if (!checks(schema, "template", "outgoing")) return null;
  const pattern = DATE_TAG.exec(text)?.[0];
  if (pattern !== undefined) {
    const pick = (picked: string) => onChange(text.replace(DATE_TAG, () => picked));
    return <ExpressionTesterButton kind="dateFormat" value={pattern} {...picking(pick)} />;
  }
  return (
    <NodeLookupButton
      {...{ channelId, format }}
      {...picking((path) => onChange(`${text}{${path}}`))}
    />
  );
}
