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

// The engine hides a Python error's text from scripts, and gives it no line. This restores both.
function failed(error) {
  const known = hostError();
  return known === null ? error : assign(new Error(known.text), known.facts);
}

function wrong(what, expected, value) {
  const type = value == null ? `${value}` : typeof value;
  return new TypeError(`${what} must be ${expected}, not ${Array.isArray(value) ? 'an array' : type}`);
}

const isPlain = (value) => Array.isArray(value) || value?.toString === Object.prototype.toString;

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
  text: (value) => (isPlain(value) ? stringify(value) : String(value)).toWellFormed(),
  json(value, what) {
    const text = stringify(value, (_, item) => {
      if (typeof item === 'number' && !Number.isFinite(item)) throw new TypeError(`${what} is ${item}`);
      return item instanceof Message ? item.toString() : item;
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
    if (Array.isArray(value) && value.every(Number.isInteger)) return Uint8Array.from(value);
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
    if (!Number.isFinite(time)) throw wrong(what, 'a valid date', value);
    return time;
  },
  moment: (value, what) => (typeof value === 'string' ? value : convert.date(value, what)),
};

function wrap(type, value) {
  if (value == null) return null;
  return type === 'json' ? parse(value) : type === 'date' ? new Date(value) : new Message(value, KEY);
}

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
for (const level of ['log', 'debug', 'info', 'warn', 'error']) {
  const write = objects.qie[level === 'log' ? 'info' : level];
  console[level] = (...values) => write(values.map(convert.text).join(' '));
}

export const roots = [Message];

// `parts` is the user's script, then the scripts that give it globals, in the order they run.
export function start(parts, role) {
  source = undefined;
  message = new Message(MESSAGE, KEY);
  if (role === 'preprocessor') globalThis.bytesIn = host(GIVEN, null);
  if (role === 'response') globalThis.response = new Message(host(GIVEN, null), KEY);
  for (let index = 1; index < parts.length; index++) assign(globalThis, (0, parts[index])());
  return (0, parts[0])();
}

// What Python needs to know of a script's result.
export function finish(result, role) {
  if (role === 'preprocessor') {
    const bytes = result ?? globalThis.bytesOut ?? globalThis.bytesIn;
    return Array.isArray(bytes) ? convert.bytes(bytes, 'bytesOut') : convert.body(bytes, 'bytesOut');
  }
  if (role === 'reply') return result == null ? null : convert.body(result, 'the reply');
  return result === undefined ? null : Boolean(result);
}
