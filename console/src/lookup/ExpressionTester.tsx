// Tries a cron string, a date format or a regular expression, as the engine reads it.
import {
  Alert,
  Button,
  Group,
  Paper,
  Stack,
  Table,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { Result } from "../api/client";
import { useApi } from "../api/hooks";
import { HelpLink } from "../ui/HelpLink";
import { sentence } from "../ui/words";
import { EXPRESSIONS, type ExpressionKind } from "./expressions";
import "../viewer/viewer.css";

const CODE = { input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13 } };

interface Props {
  kind: ExpressionKind;
  value: string;
  onChange: (value: string) => void;
}

export function ExpressionTester({ kind, value, onChange }: Props) {
  const { name, dialect, help, examples } = EXPRESSIONS[kind];
  const [typed, setTyped] = useState("");
  const [expression] = useDebouncedValue(value, 200);
  const [text] = useDebouncedValue(typed, 200);
  const { data, error } = useApi(
    "validate_expression",
    { kind, expression, text },
    { enabled: expression !== "", placeholderData: keepPreviousData },
  );
  const verdict = expression ? data : undefined;
  const problem = error?.message ?? verdict?.reason;
  return (
    <Stack gap="sm" maw={720}>
      <TextInput
        label={name}
        description={
          <>
            {dialect} <HelpLink page={help}>Learn more</HelpLink>
          </>
        }
        data-autofocus
        spellCheck={false}
        autoComplete="off"
        styles={CODE}
        value={value}
        error={problem && sentence(problem)}
        onChange={(event) => onChange(event.target.value)}
      />
      <Group gap={6}>
        <Text size="xs" c="dimmed">
          Examples:
        </Text>
        {Object.entries(examples).map(([label, example]) => (
          <Button key={label} variant="default" size="compact-xs" onClick={() => onChange(example)}>
            {label}
          </Button>
        ))}
      </Group>
      {kind === "regex" && (
        <Textarea
          label="Text to search"
          description="Each line is searched by itself."
          rows={5}
          maxLength={100_000}
          spellCheck={false}
          styles={CODE}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      )}
      <div role="status">{verdict?.valid && !error && <Outcome verdict={verdict} />}</div>
    </Stack>
  );
}

function Outcome({ verdict }: { verdict: Result<"validate_expression"> }) {
  const { nextRuns, formatted, matches, truncated, timedOut } = verdict;
  if (nextRuns) {
    const rows = nextRuns.map((run) => [
      weekday(run),
      run.slice(0, 10),
      run.slice(11, 19),
      `UTC${run.slice(19)}`,
    ]);
    return <Results heading={["Next runs", "Date", "Time", "The server's zone"]} rows={rows} />;
  }
  if (!matches) return <Results heading={["The time now"]} rows={[[formatted ?? ""]]} />;
  const groups = matches[0]?.groups.map((_, at) => `Group ${at + 1}`) ?? [];
  const rows = matches.map((it) => [`${it.line}`, it.text, ...it.groups.map((each) => each ?? "")]);
  return (
    <Stack gap="xs">
      {timedOut && <Alert color="yellow">The search was stopped after 2 seconds.</Alert>}
      {rows.length > 0 && <Results heading={["Line", "Match", ...groups]} rows={rows} />}
      <Text size="sm" c="dimmed">
        {rows.length === 0 && !timedOut && "The expression is valid, and nothing matches it."}
        {truncated && "Only the first matches are shown."}
      </Text>
    </Stack>
  );
}

function weekday(instant: string) {
  return new Date(instant.slice(0, 10)).toLocaleDateString("en", {
    weekday: "long",
    timeZone: "UTC",
  });
}

function Results({ heading, rows }: { heading: string[]; rows: string[][] }) {
  return (
    <Paper withBorder>
      <Table
        verticalSpacing={4}
        horizontalSpacing="sm"
        className="results"
        data={{ head: heading, body: rows }}
      />
    </Paper>
  );
}
