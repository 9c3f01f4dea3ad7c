// Sets up a runtime before any user's script: the API's objects, and the way in for a run.
// The marked line is replaced with methods made from the Python declarations.

const { __host: host, __hostError: hostError } = globalThis;
delete globalThis.__host;
delete globalThis.__hostError;

const SOURCE = 0;
const MESSAGE = 1;
const { defineProperty } = Object;
const { stringify } = JSON;

// The engine hides a Python error's text from scripts, and gives it no line. This restores both.
function failed(error) {
  const text = hostError();
  return text === null ? error : new Error(text);
}

function wrong(what, expected, value) {
  const given = Array.isArray(value) ? 'an array' : value === undefined ? 'undefined' : typeof value;
  return new TypeError(`${what} must be ${expected}, not ${given}`);
}

// From what a script passes to what Python gets, by the parameter's declared type.
const convert = {
  string(value, what) {
    const type = typeof value;
    if (type === 'string') return value;
    if (value === null) return '';
    if (type === 'number' && !Number.isFinite(value)) throw new TypeError(`${what} is ${value}`);
    if (type === 'number' || type === 'boolean' || type === 'bigint') return `${value}`;
    if (value instanceof Message || value instanceof String) return value.toString();
    throw wrong(what, 'text', value);
  },
  any(value) {
    const plain = Array.isArray(value) || value?.toString === Object.prototype.toString;
    return (plain ? stringify(value) : String(value)).toWellFormed();
  },
};

let handleOf;

class Message {
  #handle;
  static {
    handleOf = (message) => message.#handle;
  }
  constructor(handle) {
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
  get: () => (source ??= new Message(SOURCE)),
  set() {
    throw new TypeError('source is read-only; assign to message');
  },
});
defineProperty(globalThis, 'message', {
  get: () => message,
  set(value) {
    if (!(value instanceof Message)) throw wrong('message', 'a message', value);
    host(-1, handleOf(value));
  },
});
for (const [name, object] of Object.entries(objects)) {
  if (name !== 'message') globalThis[name] = object;
}
for (const level of ['log', 'debug', 'info', 'warn', 'error']) {
  const write = objects.qie[level === 'log' ? 'info' : level];
  console[level] = (...values) => write(values.map(convert.any).join(' '));
}

export const roots = [Message];

export function begin() {
  source = undefined;
  message = new Message(MESSAGE);
}

// Python needs to know only whether a script returned, and whether that was true.
export function verdict(result) {
  return result === undefined ? null : Boolean(result);
}
