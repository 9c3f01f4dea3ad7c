// Sets up a runtime before any user's script: the API's objects, and the way in for a run.
// The marked line is replaced with methods made from the Python declarations.

const { __host: host, __hostError: hostError } = globalThis;
delete globalThis.__host;
delete globalThis.__hostError;

const SOURCE = 0;
const MESSAGE = 1;
const ASSIGN = -1;
const GIVEN = -2;
const { assign, defineProperty } = Object;
const { parse, stringify } = JSON;
const plainToString = Object.prototype.toString;

// The engine hides a Python error's text from scripts, and gives it no line. This restores both.
function failed(error) {
  const known = hostError();
  return known === null ? error : assign(new Error(known.text), known.facts);
}

function wrong(what, expected, value) {
  const type = value == null ? `${value}` : value instanceof Date ? 'a Date' : typeof value;
  return new TypeError(`${what} must be ${expected}, not ${Array.isArray(value) ? 'an array' : type}`);
}

function tooMany(name, most) {
  return new TypeError(`${name} takes ${most ? `at most ${most}` : 'no'} argument${most === 1 ? '' : 's'}`);
}

function notTheMessage(name) {
  return new TypeError(`${name} works only on message itself; another message goes nowhere unless it is sent`);
}

// Java's bytes are signed.
const isByte = (value) => Number.isInteger(value) && value >= -128 && value <= 255;

// Object.groupBy, for one, makes objects that have no prototype.
function isPlain(value) {
  if (typeof value !== 'object' || value === null) return false;
  return Array.isArray(value) || (value.toString ?? plainToString) === plainToString;
}

// A date with no time of day. It is local midnight, but no time zone moves it to another day.
class Day extends Date {
  static of(year, month, day) {
    const made = new Day(2000, 0, 1, 12);
    made.setFullYear(year, month - 1, day);
    made.setHours(0);
    // Some zones skip midnight when their clocks go forward.
    while (made.getDate() !== day) made.setTime(made.getTime() + 1_800_000);
    return made;
  }
  toISOString() {
    const utc = new Date(0);
    utc.setUTCFullYear(this.getFullYear(), this.getMonth(), this.getDate());
    return utc.toISOString();
  }
  toJSON() {
    return this.toISOString().slice(0, 10);
  }
}

// From what a script passes to what Python gets, by the parameter's declared type.
const convert = {
  string(value, what) {
    const type = typeof value;
    if (type === 'string' && value.isWellFormed()) return value;
    if (type === 'string') throw new TypeError(`${what} holds half of a character`);
    if (value === null) return '';
    if (type === 'number' && !Number.isFinite(value)) throw new TypeError(`${what} is ${value}`);
    if (type === 'number' || type === 'boolean' || type === 'bigint') return `${value}`;
    if (value instanceof Message || value instanceof String) return value.toString();
    throw wrong(what, 'text', value);
  },
  number(value, what) {
    const number = typeof value === 'string' && value.trim() ? Number(value) : value;
    if (!Number.isFinite(number)) throw wrong(what, 'a number', value);
    return number;
  },
  integer(value, what) {
    const number = convert.number(value, what);
    if (!Number.isSafeInteger(number)) throw new TypeError(`${what} must be a whole number`);
    return number;
  },
  boolean(value, what) {
    if (typeof value !== 'boolean') throw wrong(what, 'true or false', value);
    return value;
  },
  strings(value, what) {
    if (!Array.isArray(value)) throw wrong(what, 'an array', value);
    return Array.from(value, (item) => convert.string(item ?? '', what));
  },
  text(value) {
    const shown = value instanceof Map || value instanceof Set ? [...value] : value;
    return (isPlain(shown) ? stringify(shown) : String(shown)).toWellFormed();
  },
  json(value, what) {
    const text = stringify(value, (_, item) => {
      if (typeof item === 'number' && !Number.isFinite(item)) throw new TypeError(`${what} is ${item}`);
      // A Map, a Set, bytes or a promise would come out as an empty or a garbled object.
      const kind = typeof item === 'object' && item?.[Symbol.toStringTag];
      if (kind) throw new TypeError(`${what} holds what JSON cannot: ${kind}`);
      return item;
    });
    if (typeof text !== 'string') throw wrong(what, 'a value that JSON can hold', value);
    return text;
  },
  record(value, what) {
    if (!isPlain(value) || Array.isArray(value)) throw wrong(what, 'an object', value);
    return parse(convert.json(value, what));
  },
  bytes(value, what) {
    if (value instanceof Uint8Array) return value;
    if (Array.isArray(value) && value.every(isByte)) return Uint8Array.from(value);
    throw wrong(what, 'bytes', value);
  },
  data: (value, what) => (value instanceof Uint8Array ? value : convert.string(value, what)),
  message(value, what) {
    if (!(value instanceof Message)) throw wrong(what, 'a message', value);
    return handleOf(value);
  },
  body(value, what) {
    if (value instanceof Message) return handleOf(value);
    return isPlain(value) ? convert.json(value, what) : convert.data(value, what);
  },
  date(value, what) {
    const time = value instanceof Date ? value.getTime() : value;
    if (Number.isNaN(time)) throw new TypeError(`${what} is an invalid date`);
    if (!Number.isFinite(time)) throw wrong(what, 'a date', value);
    const isDay = value instanceof Day && time === Day.of(...dayOf(value)).getTime();
    return isDay ? dayOf(value) : time;
  },
  moment: (value, what) => (typeof value === 'string' ? value : convert.date(value, what)),
};

const dayOf = (date) => [date.getFullYear(), date.getMonth() + 1, date.getDate()];

// A log shows an array whole. Elsewhere it stands for its items, as in Java.
function rest(values, each, what, nullable) {
  if (each === convert.text) return values.map(each);
  return values.flat().map((value) => (nullable && value == null ? null : each(value, what)));
}

// From what Python gives to what a script gets.
const wrap = {
  json: (text) => (text == null ? null : parse(text)),
  date: (value) => (value == null ? null : Array.isArray(value) ? Day.of(...value) : new Date(value)),
  message: (handle) => (handle == null ? null : new Message(handle, KEY)),
};

let handleOf;
const KEY = Symbol();

class Message {
  #handle;
  static {
    handleOf = (message) => message.#handle;
  }
  constructor(handle, key) {
    if (key !== KEY) throw new TypeError('make a message with qie.createHL7Message and its kin');
    this.#handle = handle;
  }
  toJSON() {
    return this.toString();
  }
}

const objects = { message: Message.prototype };

function declare(owner, methods) {
  for (const [name, value] of Object.entries(methods)) {
    defineProperty((objects[owner] ??= {}), name, { value, writable: true, configurable: true });
  }
}

/* DECLARED METHODS */

let source;
let message;

defineProperty(globalThis, 'source', {
  get: () => (source ??= new Message(SOURCE, KEY)),
  set() {
    throw new TypeError('source is read-only; assign to message');
  },
});
defineProperty(globalThis, 'message', {
  get: () => message,
  set(value) {
    const handle = host(ASSIGN, convert.message(value, 'message'));
    message = handle === handleOf(value) ? value : new Message(handle, KEY);
  },
});
for (const [name, object] of Object.entries(objects)) {
  if (name !== 'message') globalThis[name] = object;
}
for (const name of Object.getOwnPropertyNames(console)) {
  console[name] = objects.qie[name] ?? objects.qie.info;
}

export const roots = [Message, Day];

// `parts` is the user's script, then the scripts that give it globals, in the order they run.
export function start(parts, role) {
  source = undefined;
  message = new Message(MESSAGE, KEY);
  if (role === 'preprocessor') globalThis.bytesIn = host(GIVEN, null);
  if (role === 'response') globalThis.response = new Message(host(GIVEN, null), KEY);
  for (let index = 1; index < parts.length; index++) assign(globalThis, (0, parts[index])());
  return (0, parts[0])();
}

// Bytes are copied, so that reading them later runs none of the script's code.
function body(value, what) {
  const given = convert.body(value, what);
  return Object(given) === given ? new Uint8Array(given) : given;
}

// What Python needs to know of a script's result.
export function finish(result, role) {
  if (role === 'preprocessor') {
    const bytes = result ?? globalThis.bytesOut ?? globalThis.bytesIn;
    return body(Array.isArray(bytes) ? convert.bytes(bytes, 'bytesOut') : bytes, 'bytesOut');
  }
  if (role === 'reply') return result == null ? null : body(result, 'the reply');
  return result === undefined ? null : Boolean(result);
}

// Python reads what was thrown once the run is over, when none of the script's getters may run.
export function inert(thrown) {
  if (Object(thrown) !== thrown) return thrown;
  try {
    if (!(thrown instanceof Error)) return convert.text(thrown);
    const copy = new Error(`${thrown.message}`);
    defineProperty(copy, 'name', { value: `${thrown.name}` });
    return defineProperty(copy, 'stack', { value: `${thrown.stack}` });
  } catch {
    return null; // as the engine does when it has no memory for an error
  }
}
