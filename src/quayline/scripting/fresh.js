// A runtime that serves one run and is then thrown away, so its script may do anything.

import { finish, start } from 'prelude';

Object.defineProperty(globalThis, '__run', {
  value: async (parts, role) => finish(await start(parts, role), role),
});
