// The session's second secret. Cookies go to every port of a host; this stays with our origin.
export const KEY_ITEM = "quayline-key";
export const SESSION_CHANGED = "quayline-session-changed";
const WANTED_ITEM = "quayline-wanted";

/** Takes the key that a sign-in left in the address, and returns to the view that was wanted. */
export function collectKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  localStorage.setItem(KEY_ITEM, key);
  history.replaceState(null, "", sessionStorage.getItem(WANTED_ITEM) ?? "/");
  sessionStorage.removeItem(WANTED_ITEM);
}

export function goToSignIn() {
  sessionStorage.setItem(WANTED_ITEM, location.href);
  location.replace("/sign-in");
}

export function keyHeader() {
  return { "X-Quayline-Key": localStorage.getItem(KEY_ITEM) ?? "" };
}

export function noteSessionChanged() {
  dispatchEvent(new Event(SESSION_CHANGED));
}
