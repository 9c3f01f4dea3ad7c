// Keeps unsaved edits in the browser. They may hold passwords and patient data, so they are
// encrypted with a key that the engine gives only to their author, and that is never stored.
import { call } from "../api/client";
import { queryClient } from "../api/hooks";

const STORE = "drafts-1";
const NONCE_BYTES = 12;

function key() {
  return queryClient.ensureQueryData({
    queryKey: ["get_draft_key"],
    gcTime: Infinity,
    queryFn: async () => {
      const text = atob((await call("get_draft_key", {})).key);
      const bytes = Uint8Array.from(text, (each) => each.charCodeAt(0));
      return crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
    },
  });
}

/** Undefined removes what is kept. */
export async function keep(address: string, value: unknown) {
  const store = await caches.open(STORE);
  if (value === undefined) return void (await store.delete(address));
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const plain = new TextEncoder().encode(JSON.stringify(value));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await key(), plain);
  await store.put(address, new Response(new Blob([iv, sealed])));
}

export async function kept<Value>(address: string): Promise<Value | undefined> {
  // Also when nothing is kept: once the session has ended, the key can no longer be had.
  const secret = await key();
  try {
    const bytes = await (await caches.match(address, { cacheName: STORE }))?.arrayBuffer();
    if (!bytes) return undefined;
    const cipher = { name: "AES-GCM", iv: bytes.slice(0, NONCE_BYTES) };
    const plain = await crypto.subtle.decrypt(cipher, secret, bytes.slice(NONCE_BYTES));
    return JSON.parse(new TextDecoder().decode(plain));
  } catch {
    // The browser forbids storage, or another engine once had this address.
    return undefined;
  }
}
