// Documents as plain JSON. One that is being edited may have any shape.
export type Json = Record<string, unknown>;

export const WITHHELD = "<withheld>";

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function objectOf(value: unknown): Json {
  return isObject(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** A copy with the key set, or without it for undefined. */
export function withKey(holder: Json, key: string, value: unknown): Json {
  const { [key]: _, ...others } = holder;
  return value === undefined ? others : { ...holder, [key]: value };
}

/** For a new object, behind whose placeholders nothing would be saved. */
export function withoutPasswords(document: Json): Json {
  return JSON.parse(JSON.stringify(document), function (this: unknown, _, value) {
    return value === WITHHELD && !Array.isArray(this) ? undefined : value;
  });
}

export function keysOf(...holders: Json[]) {
  return [...new Set(holders.flatMap(Object.keys))];
}

/** Whatever the order of keys. */
export function same(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((item, index) => same(item, other[index]));
  }
  if (!isObject(one) || !isObject(other)) return false;
  return keysOf(one, other).every((key) => same(one[key], other[key]));
}
