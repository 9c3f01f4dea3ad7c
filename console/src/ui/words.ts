// Numbers, times and the engine's messages, as people read them.

/** The engine's messages start in lower case and have no full stop. A place keeps its spelling. */
export function sentence(text: string) {
  const start = /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() : text.charAt(0);
  return `${start}${text.slice(1)}${/[.?!]$/.test(text) ? "" : "."}`;
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function number(value: number) {
  return WHOLE.format(value);
}

export function count(value: number, one: string, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

export function duration(seconds: number) {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86400)} days`;
}

export function ago(instant: string) {
  return `${duration((Date.now() - Date.parse(instant)) / 1000)} ago`;
}

// Swedish writes 2027-01-31 14:05:09, which no reader can take for another day.
const LOCAL = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium" });

/** In the browser's time zone. */
export function dateTime(instant: string | number) {
  return LOCAL.format(new Date(instant));
}
