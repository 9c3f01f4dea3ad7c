import { useSyncExternalStore } from "react";

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function remember<Value>(key: string, value: Value) {
  values.set(key, value);
  for (const listener of listeners) listener();
}

export function remembered<Value>(key: string) {
  return values.get(key) as Value | undefined;
}

/** State that outlives its view, in memory only. It may hold patient data: no disk sees it. */
export function useRemembered<Value>(key: string, otherwise: Value) {
  const value = useSyncExternalStore(subscribe, () => remembered<Value>(key));
  return [value ?? otherwise, (next: Value) => remember(key, next)] as const;
}
