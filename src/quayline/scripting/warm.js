// A runtime that serves message after message, so nothing in it may carry state between them.

import { finish, inert, roots, start } from 'prelude';

const { defineProperty, freeze, getOwnPropertyDescriptor, getPrototypeOf, isExtensible } = Object;
const { deleteProperty, ownKeys } = Reflect;
const spoiled = globalThis.__spoiled;
delete globalThis.__spoiled;

// A promise's reaction could run during the next message. Scripts that name these get a fresh
// runtime; here they are out of reach, as is every way to compile text that could make one.
for (const name of [
  'AsyncDisposableStack', 'eval', 'FinalizationRegistry', 'Function', 'Promise', 'queueMicrotask',
]) {
  delete globalThis[name];
}
delete Array.fromAsync;
delete Atomics.waitAsync;
for (const example of [function () {}, function* () {}]) {
  const value = function Function() {
    throw new TypeError('to compile text, call Function by name');
  };
  defineProperty(getPrototypeOf(example), 'constructor', { value });
}
// These two are accessors that keep their values in the engine, where freezing does not reach.
defineProperty(Error, 'prepareStackTrace', { value: undefined });
defineProperty(Error, 'stackTraceLimit', { value: Error.stackTraceLimit });

// `o.toString = ...` fails if the inherited property is frozen. A setter lets it through.
function letHeirsOverride(prototype) {
  for (const key of Object.getOwnPropertyNames(prototype)) {
    const { value, writable, configurable } = getOwnPropertyDescriptor(prototype, key);
    // The engine's fast paths for arrays need their constructor as a plain property.
    if (!writable || !configurable || (prototype === Array.prototype && key === 'constructor')) continue;
    defineProperty(prototype, key, {
      get: () => value,
      set(own) {
        defineProperty(this, key, { value: own, writable: true, enumerable: true, configurable: true });
      },
    });
  }
}

const errors = Object.getOwnPropertyNames(globalThis)
  .filter((name) => name.endsWith('Error'))
  .map((name) => globalThis[name]);
const overridable = [Object, Array, Date, Map, Set, ...errors, ...roots].map((type) => type.prototype);
overridable.push(getPrototypeOf(start));

const scripts = [];
let baseline;
const globalPrototype = getPrototypeOf(globalThis);

// Removes the globals that a script made, and says whether all is as it was.
function cleaned() {
  const keys = ownKeys(globalThis);
  const intact = isExtensible(globalThis) && getPrototypeOf(globalThis) === globalPrototype;
  if (keys.length === baseline.size) return intact;
  return intact && keys.every((key) => baseline.has(key) || deleteProperty(globalThis, key));
}

// Only the host may use these, between runs.
let running = false;

function add(makeScript) {
  if (!running) return scripts.push(makeScript) - 1;
}

function run(index, role) {
  if (running) return;
  running = true;
  try {
    // A new function for each run, since a script can hang state on its own function.
    return finish(start((0, scripts[index])(), role), role);
  } catch (thrown) {
    throw inert(thrown);
  } finally {
    running = false;
    if (!cleaned()) spoiled();
  }
}

Object.assign(globalThis, { __add: add, __run: run });

// Everything that a script can reach: by a global's name, or by syntax alone.
const reachable = new Set([
  globalThis,
  ...roots,
  function* () {},
  [].values(),
  [].values().map(String),
  ''[Symbol.iterator](),
  ''.matchAll(/./g),
  new Map().keys(),
  new Set().keys(),
  Iterator.from({ next() {} }),
  ...['concat', 'zip'].filter((name) => Iterator[name]).map((name) => Iterator[name]([])),
]);

function reach(object) {
  reachable.add(getPrototypeOf(object));
  for (const key of ownKeys(object)) {
    const { value, get, set } = getOwnPropertyDescriptor(object, key);
    reachable.add(value).add(get).add(set);
  }
}

// Their values are gathered first, since the setters hide them from the walk below.
overridable.forEach(reach);
overridable.forEach(letHeirsOverride);
for (const object of reachable) {
  if (Object(object) !== object) continue;
  reach(object);
  if (object !== globalThis) freeze(object);
}

baseline = new Set(ownKeys(globalThis));
for (const key of baseline) {
  const isData = 'value' in getOwnPropertyDescriptor(globalThis, key);
  defineProperty(globalThis, key, { configurable: false, ...(isData && { writable: false }) });
}
