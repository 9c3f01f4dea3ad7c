// A script, a statement or a template.
import { Input } from "@mantine/core";
import { useMemo } from "react";
import type { Language } from "../code/appearance";
import { CodeEditor, type Mark } from "../code/CodeEditor";
import { ScriptEditor } from "../code/ScriptEditor";
import { NodeLookupButton } from "../lookup/NodeLookupButton";
import { type FieldProps, useForm, useInputProps } from "./context";
import { textOf } from "./json";
import { lineOf } from "./problems";
import { checks, type Schema } from "./schema";

export function languageOf(name: string, schema: Schema): Language | undefined {
  if (checks(schema, "script")) return "javascript";
  if (checks(schema, "statement")) return "sql";
  return ["template", "body"].includes(name) ? "text" : undefined;
}

export function CodeField({ fill, ...props }: FieldProps & { fill?: boolean }) {
  const { readOnly, ...wrapper } = useInputProps(props);
  const { channelId, format } = useForm();
  const language = languageOf(props.name, props.schema);
  const found = JSON.stringify(
    props.problems.filter(lineOf).map((each) => ({ ...lineOf(each), message: each.cause })),
  );
  const editor = {
    label: wrapper.label,
    value: textOf(props.value),
    onChange: (text: string) => props.onChange(text || undefined),
    invalid: props.problems.length > 0,
    marks: useMemo((): Mark[] => JSON.parse(found), [found]),
    readOnly,
    fill,
  };
  return (
    <Input.Wrapper
      {...wrapper}
      labelElement="div"
      className="code-field"
      data-fill={fill || undefined}
    >
      {language === "javascript" ? (
        <ScriptEditor
          {...editor}
          tools={(insert) => (
            <NodeLookupButton
              {...{ channelId, format }}
              onPick={(path) => insert(JSON.stringify(path))}
            />
          )}
        />
      ) : (
        <CodeEditor {...editor} language={language} />
      )}
    </Input.Wrapper>
  );
}
