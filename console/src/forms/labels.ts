// What a form calls keys and types, and which keys it shows before they are asked for.
import { FORMAT_NAMES } from "../viewer/formats";
import type { Json } from "./json";

const CAPITALS = /\b(ack|ae|api|bcd|ca|ftp|http|mllp|sftp|tcp|tls|url|wsdl)\b/gi;

const NAMES = new Map(
  Object.entries({
    ...FORMAT_NAMES,
    auth: "Authentication",
    email: "E-mail",
    in: "Is one of",
    not: "Turn the result round",
    oauth2: "OAuth 2",
    share: "Windows share",
    smart: "SMART backend",
  }),
);

export function labelOf(key: string) {
  const words = key
    .replace(/(?<=.)(Seconds|Minutes|Days|Percent)$/, " ($1)")
    .replace(/(?<=[a-z0-9])[A-Z]/g, " $&")
    .toLowerCase()
    .replace(CAPITALS, (word) => word.toUpperCase());
  return NAMES.get(key) ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** For the middle of a sentence. */
export function nounOf(key: string) {
  return labelOf(key).replace(/^[A-Z](?=[a-z-])/, (letter) => letter.toLowerCase());
}

// biome-ignore format: a list of words
const USUAL = new Set([
  "auth", "clientSecret", "equals", "functions", "host", "hostKey", "key", "method", "password",
  "path", "pollSeconds", "port", "results", "rules", "subject", "token", "username", "value",
  "certificate", "count", "format", "mark",
]);
const GIVES_WAY_TO: Record<string, string[]> = {
  equals: ["in", "contains", "startsWith", "matches", "blank", "greaterThan", "lessThan"],
  password: ["privateKey"],
  pollSeconds: ["cron"],
  rules: ["script"],
  value: ["node"],
};

export function isUsual(key: string, holder: Json) {
  if (key === "privateKey") return holder.type === "smart";
  return USUAL.has(key) && !GIVES_WAY_TO[key]?.some((other) => holder[other] != null);
}

const LEADING = ["id", "connection", "query", "url", "host", "port", "username", "password"];

/** A schema lists inherited keys first, whatever they are. */
export function inReadingOrder(keys: string[]) {
  return [...new Set([...LEADING.filter((key) => keys.includes(key)), ...keys])];
}

/** Descriptions are docstrings, with line breaks and backticks. */
export function helpOf(schema: { description?: string }) {
  return schema.description?.replace(/\s+/g, " ").replaceAll("`", "");
}
