import { ActionIcon, Button, Group, Select, Stack, TextInput } from "@mantine/core";
import { useDidUpdate } from "@mantine/hooks";
import { IconPlus, IconSearch, IconX } from "@tabler/icons-react";
import { useState } from "react";
import { NodeLookupButton } from "../lookup/NodeLookupButton";
import { ErrorNote } from "../ui/ErrorNote";
import { dateTime, sentence } from "../ui/words";
import { QUEUES } from "./QueueBadge";
import { type Condition, type Criteria, NO_CRITERIA, TESTS } from "./search";

interface Props {
  channelId: string;
  criteria: Criteria;
  error: Error | null;
  onSearch: (criteria: Criteria) => void;
}

// The browser must not keep what is typed here for its suggestions.
const FIELD = { size: "xs", autoComplete: "off", spellCheck: false } as const;
const AT_FIELD = /^(patient|value|text|from|to|nodeConditions\[\d+\])[^:]*: (.*)/s;

export function SearchForm({ channelId, criteria, error, onSearch }: Props) {
  const [draft, setDraft] = useState(criteria);
  // A link can change these while the form is open.
  const { queue, from, to } = criteria;
  useDidUpdate(() => setDraft((typed) => ({ ...typed, queue, from, to })), [queue, from, to]);
  const [, place, cause = ""] = error?.message.match(AT_FIELD) ?? [];
  const errorAt = (name: string) => place === name && sentence(cause);

  function search(wanted: Criteria) {
    const conditions = wanted.conditions.filter((each) => each.path || each.value);
    setDraft({ ...wanted, conditions });
    onSearch({ ...wanted, conditions });
  }

  const words = (name: "patient" | "value" | "text") => ({
    ...FIELD,
    value: draft[name],
    error: errorAt(name),
    onChange: (event: React.ChangeEvent<HTMLInputElement>) =>
      setDraft({ ...draft, [name]: event.target.value }),
  });
  const moment = (name: "from" | "to") => ({
    ...FIELD,
    type: "datetime-local",
    max: "9999-12-31T23:59",
    value: localOf(draft[name]),
    error: errorAt(name),
    onChange: (event: React.ChangeEvent<HTMLInputElement>) =>
      setDraft({ ...draft, [name]: instantOf(event.target.value) }),
  });
  const setConditions = (conditions: Condition[]) => setDraft({ ...draft, conditions });
  const { conditions } = draft;
  const another = {
    id: (conditions.at(-1)?.id ?? 0) + 1,
    path: "",
    test: "equals",
    value: "",
  } as const;

  return (
    <form
      aria-label="Search"
      onSubmit={(event) => {
        event.preventDefault();
        search(draft);
      }}
    >
      <Stack gap="xs" mb="sm">
        <Group gap="xs" align="start">
          <TextInput
            label="Patient"
            placeholder="The whole id"
            flex="1 120px"
            {...words("patient")}
          />
          <TextInput
            label="Any search field"
            placeholder="Name, order, control id"
            flex="1 160px"
            {...words("value")}
          />
          <TextInput
            label="Text"
            placeholder="Anywhere (slower)"
            flex="1 130px"
            {...words("text")}
          />
          <Select
            size="xs"
            w={116}
            label="Queue"
            allowDeselect={false}
            data={[
              { value: "", label: "Any" },
              ...Object.entries(QUEUES).map(([value, { label }]) => ({ value, label })),
            ]}
            value={draft.queue}
            onChange={(queue) => search({ ...draft, queue: queue ?? "" })}
          />
          <TextInput label="Received from" w={182} {...moment("from")} />
          <TextInput label="Received before" w={182} {...moment("to")} />
          <Button type="submit" mt={22} leftSection={<IconSearch size={14} />}>
            Search
          </Button>
        </Group>
        {conditions.map((condition, at) => (
          <ConditionRow
            key={condition.id}
            channelId={channelId}
            condition={condition}
            error={errorAt(`nodeConditions[${at}]`)}
            onChange={(changed) => setConditions(conditions.with(at, changed))}
            onRemove={() => search({ ...draft, conditions: conditions.toSpliced(at, 1) })}
          />
        ))}
        <Group gap="xs">
          <Button
            variant="subtle"
            size="compact-xs"
            leftSection={<IconPlus size={13} />}
            onClick={() => setConditions([...conditions, another])}
          >
            Add a condition on a field
          </Button>
          {Object.values(draft).some((each) => each.length > 0) && (
            <Button
              variant="subtle"
              color="gray"
              size="compact-xs"
              onClick={() => search(NO_CRITERIA)}
            >
              Clear the search
            </Button>
          )}
        </Group>
        {!place && <ErrorNote error={error} />}
      </Stack>
    </form>
  );
}

interface RowProps {
  channelId: string;
  condition: Condition;
  error: string | false;
  onChange: (condition: Condition) => void;
  onRemove: () => void;
}

function ConditionRow({ channelId, condition, error, onChange, onRemove }: RowProps) {
  const setPath = (path: string) => onChange({ ...condition, path });
  return (
    <Group gap="xs" align="start">
      <TextInput
        {...FIELD}
        w={300}
        aria-label="Field"
        placeholder="A path"
        autoFocus={!condition.path}
        value={condition.path}
        error={error}
        rightSection={
          <NodeLookupButton channelId={channelId} value={condition.path} onPick={setPath} />
        }
        onChange={(event) => setPath(event.target.value)}
      />
      <Select
        size="xs"
        w={165}
        aria-label="Test"
        allowDeselect={false}
        data={Object.entries(TESTS).map(([value, label]) => ({ value, label }))}
        value={condition.test}
        onChange={(test) => onChange({ ...condition, test: test as Condition["test"] })}
      />
      <TextInput
        {...FIELD}
        w={260}
        aria-label="Value"
        placeholder="A value"
        value={condition.value}
        onChange={(event) => onChange({ ...condition, value: event.target.value })}
      />
      <ActionIcon size={30} aria-label="Remove the condition" onClick={onRemove}>
        <IconX size={15} />
      </ActionIcon>
    </Group>
  );
}

// A link holds an instant, so that it means the same in every time zone.
function instantOf(local: string) {
  return local && new Date(local).toISOString();
}

function localOf(instant: string) {
  if (Number.isNaN(Date.parse(instant))) return "";
  return dateTime(instant).padStart(19, "0").slice(0, 16).replace(" ", "T");
}
