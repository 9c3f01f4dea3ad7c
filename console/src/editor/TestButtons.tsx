// Tries a connection, a connector or an alert, and says how far it got.
import { Alert, Checkbox, Group, Stack, Text } from "@mantine/core";
import { IconPlugConnected } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { type ApiError, call, type Result } from "../api/client";
import { objectOf, textOf } from "../forms/json";
import { nounOf } from "../forms/labels";
import { wording } from "../forms/problems";
import { type GraphNode, SOURCE } from "../graph/links";
import { useCan } from "../session/session";
import { BusyButton } from "../ui/BusyButton";
import { sentence } from "../ui/words";
import type { Editing } from "./Workbench";

interface Outcome {
  ok: boolean;
  title: string;
  lines: string[];
}

interface Props {
  editing: Editing;
  /** By their buttons' labels. */
  tests: Record<string, () => Promise<Outcome>>;
  children?: ReactNode;
}

function Tests({ editing, tests, children }: Props) {
  // An outcome is shown only beside the settings that it is about.
  const [last, setLast] = useState<{ outcome: Outcome; of: unknown }>();
  const run = async (test: () => Promise<Outcome>) => {
    setLast(undefined);
    setLast({ outcome: await test().catch(refused), of: editing.draft.state.document });
  };
  if (!useCan()("manage", editing.zone)) return null;
  return (
    <Stack gap="xs" className="tests">
      <Group gap="xs">
        {Object.entries(tests).map(([label, test]) => (
          <BusyButton
            key={label}
            leftSection={<IconPlugConnected size={14} />}
            onClick={() => run(test)}
          >
            {label}
          </BusyButton>
        ))}
        {children}
      </Group>
      {last?.of === editing.document && (
        <Alert color={last.outcome.ok ? "green" : "red"} p="xs" title={last.outcome.title}>
          {last.outcome.lines.map((line) => (
            <Text key={line} size="sm" style={{ overflowWrap: "anywhere" }}>
              {line}
            </Text>
          ))}
        </Alert>
      )}
    </Stack>
  );
}

function refused({ refusal, message }: ApiError): Outcome {
  const lines = refusal.problems.map((each) => wording({ ...each, path: each.path.slice(-1) }));
  return { ok: false, title: "Not tested", lines: lines.length > 0 ? lines : [sentence(message)] };
}

function outcomeOf({ ok, stage, cause, remedy, resolvedPath }: Result<"test_connection">): Outcome {
  const lines = (ok ? ["no message was sent"] : [cause, remedy]).flatMap((each) =>
    each ? [sentence(each)] : [],
  );
  const title = ok ? "It works" : `It failed at: ${nounOf(stage ?? "request")}`;
  return { ok, title, lines: resolvedPath ? [...lines, `Path: ${resolvedPath}`] : lines };
}

export function ConnectionTest({ editing }: { editing: Editing }) {
  const { document: object, readOnly, draft } = editing;
  const target = object.type === "database" ? "database" : "web_service";
  const test = async () =>
    outcomeOf(
      await (readOnly
        ? call("test_connection", { target, connectionId: draft.id })
        : call("test_draft", { object })),
    );
  return <Tests editing={editing} tests={{ Test: test }} />;
}

const FOLDERS = ["file", "ftp", "sftp", "share"];
const NOTHING_TO_TRY = ["", "channel", "discard", "script"];

export function ConnectorTest({ editing, node }: { editing: Editing; node: GraphNode }) {
  const { document: object, readOnly, draft } = editing;
  const [writeTestFile, setWrite] = useState(false);
  const connector = objectOf(node.settings.connector);
  const type = textOf(connector.type);
  if (NOTHING_TO_TRY.includes(type)) return null;
  const nodeId = node.id === SOURCE ? undefined : node.id;
  const test = (archive: boolean) => async () => {
    const target = nodeId
      ? "channel_destination"
      : archive
        ? "channel_source_archive"
        : "channel_source";
    // Someone who cannot edit may try only what is saved.
    const saved = { target, channelId: draft.id, nodeId, writeTestFile } as const;
    return outcomeOf(
      await (readOnly
        ? call("test_connection", saved)
        : call("test_draft", { object, nodeId, archive, writeTestFile })),
    );
  };
  const isFolder = FOLDERS.includes(type);
  const archives = isFolder && !nodeId && (connector.after ?? "archive") === "archive";
  return (
    <Tests
      editing={editing}
      tests={{ Test: test(false), ...(archives && { "Test the archive": test(true) }) }}
    >
      {isFolder && (
        <Checkbox
          size="xs"
          label="Write a test file"
          checked={writeTestFile}
          onChange={(event) => setWrite(event.target.checked)}
        />
      )}
    </Tests>
  );
}

export function AlertTest({ editing }: { editing: Editing }) {
  const { draft, dirty, save } = editing;
  const test = async (): Promise<Outcome> => {
    if (!(await save()))
      return { ok: false, title: "Not tested", lines: ["The alert must be saved first."] };
    const { attempts } = await call("test_alert", { alertId: draft.id ?? "" });
    const ok = attempts.every((each) => !each.fault);
    const lines = attempts.map(({ recipient, fault }) => `To ${recipient}: ${fault ?? "sent"}`);
    return { ok, title: ok ? "It works" : "It failed", lines };
  };
  return (
    <Tests editing={editing} tests={{ [dirty ? "Save and send a test" : "Send a test"]: test }} />
  );
}
