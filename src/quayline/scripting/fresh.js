// A runtime that serves one run and is then thrown away, so its script may do anything.

import { finish, inert, start } from 'prelude';

// A promise that the script lets go of is awaited here, so that its error fails the message.
const dropped = [];
Object.defineProperty(Promise.prototype, '__dropped', {
  get() {
    dropped.push(this);
  },
});
const { forEach } = Array.prototype;
Array.prototype.forEach = function (visit, self) {
  forEach.call(this, (...given) => visit.apply(self, given)?.__dropped);
};

Object.defineProperty(globalThis, '__run', {
  async value(parts, role) {
    try {
      const result = await start(parts, role);
      for (const promise of dropped) await promise;
      return finish(result, role);
    } catch (thrown) {
      throw inert(thrown);
    }
  },
});
