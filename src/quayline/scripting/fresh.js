// A runtime that serves one run and is then thrown away, so its script may do anything.

import { begin, verdict } from 'prelude';

Object.defineProperty(globalThis, '__run', {
  value: async (script) => {
    begin();
    return verdict(await script());
  },
});
