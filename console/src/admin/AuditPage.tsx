import { Alert, Badge, Button, Group, NativeSelect, Text, UnstyledButton } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconListSearch, IconShieldCheck, IconShieldX } from "@tabler/icons-react";
import { useState } from "react";
import type { Result } from "../api/client";
import { useAction, usePages } from "../api/hooks";
import { EmptyState } from "../ui/EmptyState";
import { FilterInput } from "../ui/FilterInput";
import { Grid } from "../ui/Grid";
import { PagedList } from "../ui/PagedList";
import { PageHeader } from "../ui/PageHeader";
import { RefreshButton } from "../ui/RefreshButton";
import { useParameter } from "../ui/useParameter";
import { count, dateTime, sentence } from "../ui/words";

type Entry = Record<string, unknown>;

const WAYS = [
  { value: "", label: "Any way in" },
  { value: "console", label: "Console" },
  { value: "mcp", label: "MCP" },
  { value: "api", label: "REST API" },
  { value: "cli", label: "Command line" },
  { value: "hub", label: "Hub" },
];
const OUTCOMES: Record<string, string> = { ok: "green", started: "gray", forbidden: "red" };
const IN_COLUMNS = ["number", "time", "type", "user", "via", "tool", "outcome"];

const LONGEST_VALUE = 48;

/** Short, or with every id. */
function details(entry: Entry, isShort: boolean) {
  return Object.entries(entry)
    .filter(([key, value]) => !IN_COLUMNS.includes(key) && value !== "")
    .filter(([key, value]) => key !== "client" || value !== entry.token)
    .filter(([key]) => !isShort || (key !== "token" && key !== "patients"))
    .map(([key, value]) => `${key} ${value}`)
    .map((text) =>
      isShort && text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text,
    )
    .join(" · ");
}

function Details({ entry }: { entry: Entry }) {
  const [isShort, setShort] = useState(true);
  return (
    <UnstyledButton fz="xs" c="dimmed" aria-expanded={!isShort} onClick={() => setShort(!isShort)}>
      <span style={{ overflowWrap: "anywhere" }}>{details(entry, isShort) || "…"}</span>
    </UnstyledButton>
  );
}

function Verdict({ verdict, onClose }: { verdict: Result<"verify_audit">; onClose: () => void }) {
  const isWhole = !verdict.problems.length;
  const entries = count(verdict.entries, "entry", "entries");
  return (
    <Alert
      color={isWhole ? "green" : "red"}
      icon={isWhole ? <IconShieldCheck /> : <IconShieldX />}
      title={isWhole ? `The log is whole: ${entries}, none changed.` : "The log was tampered with."}
      withCloseButton
      closeButtonLabel="Dismiss"
      onClose={onClose}
      flex="none"
      p="sm"
      mb="sm"
    >
      {verdict.problems.map(sentence).join(" ")}
    </Alert>
  );
}

export function AuditPage() {
  const [via, setVia] = useParameter("via");
  const [words, setWords] = useParameter("words");
  const [patient, setPatient] = useState("");
  const query = usePages("search_audit", {
    via: via || undefined,
    words: useDebouncedValue(words, 300)[0],
    patient: useDebouncedValue(patient.trim(), 300)[0] || undefined,
  });
  const verify = useAction("verify_audit");
  const empty = (
    <EmptyState
      icon={IconListSearch}
      title={query.hasNextPage ? "No match so far" : "No entry matches"}
    >
      {query.hasNextPage
        ? "Load more to look further back."
        : "The log holds every change, sign-in, assistant's call and reading of patient data."}
    </EmptyState>
  );
  return (
    <>
      <PageHeader title="Audit log" help="mcp/audit">
        <RefreshButton of="search_audit" />
        <Button loading={verify.isPending} onClick={() => verify.mutate({})}>
          Verify
        </Button>
      </PageHeader>
      {verify.data && <Verdict verdict={verify.data} onClose={verify.reset} />}
      <Group gap="xs" mb="sm">
        <FilterInput
          label="Filter entries"
          placeholder="User, operation or channel"
          value={words}
          onChange={setWords}
        />
        <FilterInput label="Who saw this patient id" value={patient} onChange={setPatient} />
        <NativeSelect
          size="xs"
          aria-label="Way in"
          data={WAYS}
          value={via}
          onChange={(event) => setVia(event.target.value)}
        />
      </Group>
      <PagedList query={query} empty={empty}>
        {(entries) => (
          <Grid<Entry>
            label="Audit log"
            rows={entries}
            columns={[
              { title: "No.", cell: (each) => String(each.number) },
              {
                title: "Time",
                cell: ({ time }) => <time>{Date.parse(`${time}`) ? dateTime(`${time}`) : ""}</time>,
              },
              { title: "User", cell: (each) => String(each.user ?? "") },
              { title: "Via", cell: (each) => String(each.via ?? "") },
              {
                title: "Entry",
                cell: ({ type }) => (
                  <Badge color={type === "CONTENT_READ" ? "violet" : "gray"}>{String(type)}</Badge>
                ),
              },
              { title: "Operation", cell: (each) => String(each.tool ?? "") },
              {
                title: "Outcome",
                cell: ({ outcome = "" }) => (
                  <Text span inherit c={OUTCOMES[String(outcome)] ?? "orange"}>
                    {String(outcome)}
                  </Text>
                ),
              },
              {
                title: "Details",
                cell: (each) => <Details key={String(each.number)} entry={each} />,
              },
            ]}
          />
        )}
      </PagedList>
    </>
  );
}
