// Who is signed in, and what they may do.
import { createContext, useContext } from "react";
import { KEY_ITEM, keyHeader } from "./key";

const RIGHTS = ["view", "manage", "edit"] as const;
export type Right = (typeof RIGHTS)[number];

export interface Person {
  user: string;
  administrator: boolean;
  /** By zone, for each zone that they can view. */
  rights: Record<string, Right>;
  version: string;
}

export const PersonContext = createContext<Person | null>(null);

/** POST also tells the engine that the person has done something. Null if signed out. */
export async function askSession(method: "GET" | "POST" | "DELETE") {
  const response = await fetch("/session", { method, headers: keyHeader() });
  return (await response.json()) as (Person & { secondsLeft: number }) | null;
}

export async function signOut() {
  await askSession("DELETE");
  localStorage.removeItem(KEY_ITEM);
  location.assign("/sign-in");
}

export function usePerson(): Person {
  const person = useContext(PersonContext);
  if (!person) throw new Error("there is no session here");
  return person;
}

export function zonesWith(person: Person, right: Right): string[] {
  return Object.entries(person.rights)
    .filter(([, held]) => RIGHTS.indexOf(held) >= RIGHTS.indexOf(right))
    .map(([zone]) => zone);
}

/** `can("edit", zone)`, or without a zone whether they may in any. Hide what they cannot use. */
export function useCan() {
  const person = usePerson();
  return (right: Right, zone?: string) => {
    const zones = zonesWith(person, right);
    return zone === undefined ? zones.length > 0 : zones.includes(zone);
  };
}
