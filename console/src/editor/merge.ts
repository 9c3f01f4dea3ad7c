// Combines two people's changes to one document.
import { isObject, type Json, keysOf, listOf, objectOf, same, textOf } from "../forms/json";

const LINK_KEYS = ["next", "pass", "fail"];

/** Where both changed one thing, mine stands, and its place is among the collisions. */
export function merge(base: Json, mine: Json, theirs: Json) {
  const collisions: string[] = [];

  function value(old: unknown, my: unknown, their: unknown, path: string[]): unknown {
    if (same(my, old)) return their;
    if (same(their, old) || same(my, their)) return my;
    if (isObject(my) && isObject(their) && my.type === their.type) {
      return object(objectOf(old), my, their, path);
    }
    const lists = [old, my, their].map(listOf) as [unknown[], unknown[], unknown[]];
    if (path.length === 1 && [my, their].every(Array.isArray) && lists.every(hasIds)) {
      return Object.values(object(...(lists.map(byId) as [Json, Json, Json]), path));
    }
    if (LINK_KEYS.includes(path.at(-1) ?? "") && Array.isArray(my ?? their)) return links(...lists);
    collisions.push(path.join(" › ").replaceAll("#", ""));
    return my;
  }

  function object(old: Json, my: Json, their: Json, path: string[]): Json {
    const entries = keysOf(my, their).map((key) => [
      key,
      value(old[key], my[key], their[key], [...path, key]),
    ]);
    return Object.fromEntries(entries.filter(([, each]) => each !== undefined));
  }

  return { merged: object(base, mine, theirs, []), collisions };
}

function hasIds(items: unknown[]) {
  return (
    items.every((item) => objectOf(item).id) && Object.keys(byId(items)).length === items.length
  );
}

/** The prefix keeps ids that are numbers in their order. */
function byId(items: unknown[]): Json {
  return Object.fromEntries(items.map((item) => [`#${textOf(objectOf(item).id)}`, item]));
}

function links(old: unknown[], my: unknown[], their: unknown[]) {
  const isKept = (id: unknown) => !old.includes(id) || (my.includes(id) && their.includes(id));
  return [...new Set([...my, ...their])].filter(isKept);
}
