// As much of JSON Schema as the engine's declarations make.
import { type Json, objectOf } from "./json";

export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  discriminator?: { mapping: Record<string, string> };
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  writeOnly?: boolean;
  "x-checks"?: string[];
  "x-holds"?: string;
  /** Set by `resolve`. */
  nullable?: boolean;
}

/** The schema behind any reference or "or null". Of several types, text serves for all. */
export function resolve(schema: Schema, root: Schema): Schema {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...resolve(root.$defs?.[$ref.replace(/.*\//, "")] ?? {}, root), ...own };
  if (!anyOf) return schema;
  const choices = anyOf.filter((each) => each.type !== "null");
  const chosen = choices.find((each) => each.type === "string") ?? choices[0] ?? {};
  return { ...resolve(chosen, root), ...own, nullable: choices.length < anyOf.length };
}

/** A union's members by their type. */
export function variantsOf(union: Schema, root: Schema): Map<string, Schema> {
  const mapping = Object.entries(resolve(union, root).discriminator?.mapping ?? {});
  return new Map(mapping.map(([type, $ref]) => [type, resolve({ $ref }, root)]));
}

export function checks(schema: Schema, ...names: string[]) {
  return schema["x-checks"]?.some((name) => names.includes(name)) ?? false;
}

/** A new value of an object's schema. It has one empty item in a list that is its whole point. */
export function blank(schema: Schema): Json {
  const properties = objectOf(schema.properties);
  if ("rules" in properties) return { rules: [{}] };
  return "statements" in properties ? { statements: [""] } : {};
}
