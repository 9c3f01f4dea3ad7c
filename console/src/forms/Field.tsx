// Picks the control for a schema.
import type { ReactNode } from "react";
import { ChoiceField, SwitchField, WordsField } from "./ChoiceFields";
import { CodeField, languageOf } from "./CodeField";
import { type FieldProps, useForm } from "./context";
import { FormatOptionsField, GroupField, UnionField } from "./GroupFields";
import { ListField } from "./ListField";
import { MapField } from "./MapField";
import { ReferenceField, referenceIn } from "./ReferenceField";
import { SecretField } from "./SecretField";
import { resolve } from "./schema";
import { AnyField, TextField } from "./TextFields";

export function Field({ showAll, ...props }: FieldProps & { showAll?: boolean }): ReactNode {
  const { name, schema } = props;
  const { root } = useForm();
  if (schema.writeOnly) return <SecretField {...props} />;
  if (schema.discriminator) return <UnionField {...props} />;
  if (name === "formatOptions") return <FormatOptionsField {...props} />;
  if (schema.properties) return <GroupField {...props} showAll={showAll} />;
  if (schema.type === "object") return <MapField {...props} />;
  if (schema.type === "array") {
    const items = resolve(schema.items ?? {}, root);
    if (referenceIn(items)) return <ReferenceField {...props} items={items} />;
    const isWord = items.type === "string" && !languageOf("", items);
    return isWord ? (
      <WordsField {...props} items={items} />
    ) : (
      <ListField {...props} items={items} />
    );
  }
  if (referenceIn(schema)) return <ReferenceField {...props} />;
  if (schema.type === "boolean" && !schema.nullable) return <SwitchField {...props} />;
  if (schema.enum || schema.type === "boolean" || schema["x-holds"] === "format") {
    return <ChoiceField {...props} />;
  }
  if (languageOf(name, schema)) return <CodeField {...props} />;
  return schema.type ? <TextField {...props} /> : <AnyField {...props} />;
}
