// On an engine: joining a Hub, limiting it, and cutting it off.
import {
  Alert,
  Badge,
  Button,
  Group,
  SimpleGrid,
  Stack,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useState } from "react";
import { problemAt } from "../admin/FormDialog";
import type { Result } from "../api/client";
import { refresh, useAction, useApi } from "../api/hooks";
import { confirm } from "../ui/confirm";
import { ErrorNote, Loaded } from "../ui/ErrorNote";
import { notifyDone } from "../ui/notify";
import { PageHeader } from "../ui/PageHeader";
import { Panel } from "../ui/Panel";
import { sentence } from "../ui/words";
import { type Ceiling, CeilingFields } from "./CeilingFields";

type Link = Result<"get_hub_link">;

const REFRESH = { refreshes: ["get_hub_link" as const] };
const CEILING = { title: "What the Hub may do", help: "operating/hub#what-a-site-decides" };
const STATES: Record<string, [string, string]> = {
  connected: ["Connected", "green"],
  cut_off: ["Cut off", "gray"],
};

export function HubLinkPage() {
  const query = useApi("get_hub_link", {}, { refetchInterval: 2000 });
  return (
    <>
      <PageHeader
        title="Hub"
        help="operating/hub"
        description="Through a Hub, a vendor or your health network looks after this engine. The engine dials out, and opens no port."
      />
      {query.data?.contentSwitch && (
        <Alert color="red" role="note" p="xs" mb={12} flex="none">
          The content switch on the MCP page is on, so a Hub's users can read patient data in the
          zones that you allow.
        </Alert>
      )}
      <Loaded query={query}>
        {(link) =>
          link.state === "none" ? (
            <Enrolling />
          ) : (
            <SimpleGrid cols={{ base: 1, md: 2 }} spacing={12} style={{ alignItems: "start" }}>
              <Standing link={link} />
              <Limiting link={link} />
            </SimpleGrid>
          )
        }
      </Loaded>
    </>
  );
}

function Enrolling() {
  const [typed, setTyped] = useState({ url: "", code: "", ca: "" });
  const [ceiling, setCeiling] = useState<Ceiling>({ access: "read", allZones: false, zones: {} });
  const enrol = useAction("enrol_with_hub", { ...REFRESH, showsError: true });
  const field = (name: keyof typeof typed) => ({
    value: typed[name],
    error: problemAt(enrol.error, name),
    autoComplete: "off",
    onChange: (event: { target: { value: string } }) =>
      setTyped({ ...typed, [name]: event.target.value }),
  });
  const isAtField = Object.keys(typed).some((name) => problemAt(enrol.error, name));
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        enrol.mutate({ ...typed, ...ceiling, ca: typed.ca.trim() || undefined });
      }}
    >
      <SimpleGrid cols={{ base: 1, md: 2 }} spacing={12}>
        <Panel title="Join a Hub" description="Its administrator gives you an address and a code.">
          <Stack gap="sm">
            <TextInput label="Address" placeholder="https://" required {...field("url")} />
            <TextInput label="One-time code" required {...field("code")} />
            <Textarea
              label="The Hub's authority"
              description="Its certificate as PEM text, only if the Hub uses a private one."
              rows={3}
              {...field("ca")}
            />
          </Stack>
        </Panel>
        <Panel {...CEILING}>
          <CeilingFields value={ceiling} onChange={setCeiling} />
        </Panel>
      </SimpleGrid>
      {!isAtField && <ErrorNote error={enrol.error} mt={12} />}
      <Button type="submit" mt={12} loading={enrol.isPending}>
        Enrol
      </Button>
    </form>
  );
}

function Standing({ link }: { link: Link }) {
  const [label, colour] = STATES[link.state] ?? ["Connecting", "orange"];
  const isCutOff = link.state === "cut_off";
  const toggle = useAction(isCutOff ? "resume_hub_link" : "cut_off_hub", REFRESH);
  const leave = useAction("leave_hub", REFRESH);
  const askToLeave = async () => {
    const body =
      "This engine forgets the Hub. Coming back takes a new code from its administrator.";
    if (await confirm({ title: "Leave the Hub?", body, action: "Leave", danger: true })) {
      leave.mutate({});
    }
  };
  return (
    <Panel
      title="The link"
      actions={
        <Badge color={colour} role="status">
          {label}
        </Badge>
      }
    >
      <Stack gap="sm">
        <Text size="sm" style={{ overflowWrap: "anywhere" }}>
          This engine is <b>{link.engineId}</b> at <b>{link.url}</b>.
        </Text>
        {link.fault && (
          <Text size="sm" c="orange">
            {sentence(link.fault)}
          </Text>
        )}
        <Text size="sm" c="dimmed">
          {isCutOff
            ? "The Hub can neither see nor do anything here until you let it in again."
            : "The content switch on the MCP page holds for the Hub too, and the audit log has each of its calls."}
        </Text>
        <Group gap="xs">
          <Button color={isCutOff ? undefined : "red"} onClick={() => toggle.mutate({})}>
            {isCutOff ? "Let the Hub in again" : "Cut the Hub off"}
          </Button>
          <Button variant="default" onClick={askToLeave}>
            Leave the Hub
          </Button>
        </Group>
      </Stack>
    </Panel>
  );
}

function Limiting({ link }: { link: Link }) {
  const { access, allZones, zones } = link;
  const [draft, setDraft] = useState<Ceiling>();
  const save = useAction("set_hub_ceiling", {
    onSuccess: async () => {
      await refresh("get_hub_link");
      setDraft(undefined);
      notifyDone("The ceiling holds from the Hub's next call on.");
    },
  });
  return (
    <Panel {...CEILING}>
      <CeilingFields
        value={draft ?? ({ access, allZones, zones } as Ceiling)}
        onChange={setDraft}
      />
      <Button mt="md" disabled={!draft} onClick={() => draft && save.mutate(draft)}>
        Save
      </Button>
    </Panel>
  );
}
