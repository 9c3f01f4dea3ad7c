// Shows the console only to someone who is signed in. When the session ends, the page is hidden
// and not unloaded, so that unsaved edits outlast a new sign-in.
import { Button, Center, Dialog, Group, Stack, Text, Title } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { type ReactNode, useCallback, useEffect, useRef, useState } from "react";
import { Logo } from "../shell/Logo";
import { goToSignIn, KEY_ITEM, SESSION_CHANGED } from "./key";
import { askSession, type Person, PersonContext } from "./session";

const WARNING_SECONDS = 45;
const SECONDS_BETWEEN_REPORTS = 11; // the engine notes use at most every 10
const SECONDS_BETWEEN_LOOKS = 30;

export function SessionGate({ children }: { children: ReactNode }) {
  const { person, state, stay } = useSession();
  useEffect(() => {
    // Dialogs and menus stand outside this component's elements, so the style sheet hides them.
    document.body.toggleAttribute("data-locked", state === "ended");
  }, [state]);
  if (!person) return null;
  return (
    <PersonContext value={person}>
      <div className="unlocked">{children}</div>
      {state === "ended" && <SignedOut user={person.user} />}
      <Dialog opened={state === "ending"} withBorder zIndex={1000} role="alert">
        <Group justify="space-between" wrap="nowrap">
          <Text size="sm">You will be signed out in less than a minute.</Text>
          <Button onClick={stay} flex="none">
            Stay signed in
          </Button>
        </Group>
      </Dialog>
    </PersonContext>
  );
}

function useSession() {
  const [person, setPerson] = useState<Person | null>(null);
  const [state, setState] = useState<"open" | "ending" | "ended">("open");
  const known = useRef({ person: "", user: "", endsAt: Infinity, reportedAt: 0, timer: 0 }).current;

  const ask = useCallback(
    async (method: "GET" | "POST") => {
      if (method === "POST") known.reportedAt = Date.now();
      const answer = await askSession(method).catch(() => undefined);
      if (answer === null) {
        if (!known.user) return goToSignIn();
        known.endsAt = 0;
      } else if (answer) {
        const { secondsLeft, ...current } = answer;
        // What one person left on the page is not for the next.
        if (known.user && known.user !== current.user) return location.replace("/");
        if (known.person !== JSON.stringify(current)) setPerson(current);
        known.person = JSON.stringify(current);
        known.user = current.user;
        known.endsAt = Date.now() + secondsLeft * 1000;
      }
      const left = (known.endsAt - Date.now()) / 1000;
      setState(left <= 0 ? "ended" : left <= WARNING_SECONDS ? "ending" : "open");
      const untilWarning = Math.min(SECONDS_BETWEEN_LOOKS, left - WARNING_SECONDS);
      clearTimeout(known.timer);
      known.timer = setTimeout(() => ask("GET"), Math.max(2, untilWarning) * 1000);
    },
    [known],
  );

  const noteUse = () => {
    if (Date.now() - known.reportedAt > SECONDS_BETWEEN_REPORTS * 1000) void ask("POST");
  };
  useEffect(() => void ask("POST"), [ask]);
  useWindowEvent("pointerdown", noteUse, { capture: true });
  useWindowEvent("keydown", noteUse, { capture: true });
  useWindowEvent("wheel", noteUse, { capture: true, passive: true });
  useWindowEvent(SESSION_CHANGED, () => known.endsAt > 0 && ask("GET"));
  useWindowEvent("storage", (event) => event.key === KEY_ITEM && ask("GET"));
  return { person, state, stay: () => ask("POST") };
}

function SignedOut({ user }: { user: string }) {
  return (
    <Center component="main" h="100vh">
      <Stack align="center" maw={420} ta="center" role="alert">
        <Logo />
        <Title order={1}>You are signed out</Title>
        <Text c="dimmed">
          Sign in again as {user} in a new tab, then come back to this one. It keeps whatever you
          have not saved.
        </Text>
        <Button component="a" href="/sign-in" target="_blank" size="sm" autoFocus>
          Sign in again
        </Button>
      </Stack>
    </Center>
  );
}
