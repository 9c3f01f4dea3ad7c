// For a run with a fixed clock: Date, performance and Math.random ask Python. It loads first.

const { __now: now, __random: random } = globalThis;
delete globalThis.__now;
delete globalThis.__random;

const { construct } = Reflect;
const RealDate = globalThis.Date;

function Date(...given) {
  if (!new.target) return new RealDate(now()).toString();
  return construct(RealDate, given.length ? given : [now()], new.target);
}

Date.prototype = RealDate.prototype;
Date.prototype.constructor = Date;
const statics = { now: () => now(), parse: RealDate.parse, UTC: RealDate.UTC };
for (const [name, value] of Object.entries(statics)) {
  Object.defineProperty(Date, name, { value, writable: true, configurable: true });
}

globalThis.Date = Date;
globalThis.performance = { now: () => now(), timeOrigin: 0 };
Math.random = () => random();
