// What every editor has: its views, its problems, undo and saving.
import { ActionIcon, Alert, Group, SegmentedControl, Text, Tooltip } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconArrowBackUp, IconArrowForwardUp } from "@tabler/icons-react";
import { type ComponentType, type ReactNode, useRef } from "react";
import { refresh } from "../api/hooks";
import { type Json, listOf, textOf } from "../forms/json";
import type { Problem } from "../forms/problems";
import { useCan } from "../session/session";
import { BusyButton } from "../ui/BusyButton";
import { HelpLink } from "../ui/HelpLink";
import { notifyError } from "../ui/notify";
import { useParameter } from "../ui/useParameter";
import { ChangesView } from "./ChangesView";
import { ConflictDialog } from "./ConflictDialog";
import { type Draft, isDirty } from "./draft";
import { ObjectMenu } from "./ObjectMenu";
import { ProblemList } from "./ProblemList";
import { useDraftState } from "./useDraft";
import { useProblems } from "./useProblems";
import { YamlView } from "./YamlView";
import "./editor.css";

export interface Editing {
  draft: Draft;
  document: Json;
  problems: Problem[];
  readOnly: boolean;
  dirty: boolean;
  zone: string;
  /** Whether it was saved. If not, the page shows why. */
  save: () => Promise<boolean>;
}

interface Props {
  draft: Draft;
  /** By label. YAML and Changes follow them. */
  views: Record<string, ComponentType<Editing>>;
  actions?: (editing: Editing) => ReactNode;
  /** The search part of the address at which a problem is to be seen. */
  placeOf?: (problem: Problem, document: Json) => string;
  onSaved?: (document: Json) => void;
}

const MOST_ROWS_AS_YAML = 2000;

export function Workbench({ draft, views, actions, placeOf, onSaved }: Props) {
  const state = useDraftState(draft);
  const { document, base, past, future, typed, keeping } = state;
  const isNew = draft.id === undefined;
  const readOnly = !useCan()("edit", isNew ? undefined : textOf(base.zone));
  const problems = useProblems(draft, state, !readOnly);
  const dirty = isDirty(state);
  const saving = useRef<Promise<boolean>>(undefined);

  const finish = async (attempt: Promise<boolean>) => {
    const isSaved = await attempt.catch((error) => notifyError(error, "Not saved"));
    saving.current = undefined;
    if (!isSaved) return false;
    await refresh("get_status", "get_object", "list_outlines", "list_revisions", "check_object");
    onSaved?.(draft.state.document);
    return true;
  };
  const save = () => {
    saving.current ??= dirty || isNew ? finish(draft.save()) : undefined;
    return saving.current ?? Promise.resolve(true);
  };
  useHotkeys([["mod+S", () => readOnly || save()]], [], true);
  useHotkeys([
    ["mod+Z", draft.undo],
    ["mod+shift+Z", draft.redo],
    ["mod+Y", draft.redo],
  ]);

  const editing = {
    draft,
    document,
    problems,
    readOnly,
    dirty,
    zone: textOf(document.zone) || "default",
    save,
  };
  const all: Props["views"] = {
    ...views,
    ...(listOf(document.rows).length <= MOST_ROWS_AS_YAML && {
      YAML: YamlView,
    }),
    ...(!isNew && (!readOnly || draft.kind === "channel") && { Changes: ChangesView }),
  };
  const labels = Object.keys(all);
  const [wanted, setWanted] = useParameter("view", labels[0]?.toLowerCase());
  // Text that is not yet part of the document stays in sight.
  const view =
    typed !== undefined
      ? "YAML"
      : (labels.find((each) => each.toLowerCase() === wanted) ?? labels[0] ?? "");

  const View = all[view];

  return (
    <div className="workbench">
      <Group gap="xs" flex="none">
        <SegmentedControl
          size="xs"
          aria-label="View"
          data={labels}
          value={view}
          disabled={state.yamlProblem !== undefined}
          onChange={(label) => setWanted(label.toLowerCase())}
        />
        {draft.kind === "channel" && !isNew && <HelpLink page="console/editor" />}
        <ProblemList {...{ problems, document, placeOf }} refused={state.refused} />
        <Text size="xs" c="dimmed" ml="auto" role="status" aria-busy={keeping === "busy"}>
          {readOnly
            ? "You can view this, but not change it"
            : dirty
              ? "Unsaved changes"
              : !isNew && "Saved"}
        </Text>
        {!readOnly && (
          <>
            <Group gap={0}>
              <Tooltip label="Undo (Ctrl+Z)">
                <ActionIcon
                  aria-label="Undo"
                  disabled={past.length === 0 && typed === undefined}
                  onClick={draft.undo}
                >
                  <IconArrowBackUp size={18} />
                </ActionIcon>
              </Tooltip>
              <Tooltip label="Redo (Ctrl+Shift+Z)">
                <ActionIcon aria-label="Redo" disabled={future.length === 0} onClick={draft.redo}>
                  <IconArrowForwardUp size={18} />
                </ActionIcon>
              </Tooltip>
            </Group>
            <BusyButton variant={dirty || isNew ? "filled" : "default"} onClick={save}>
              {isNew ? "Create" : "Save"}
            </BusyButton>
          </>
        )}
        {actions?.(editing)}
        <ObjectMenu {...editing} />
      </Group>
      {keeping === "failed" && (
        <Alert color="yellow" p="xs" flex="none">
          This browser cannot keep your unsaved changes. Save before you close or reload the page.
        </Alert>
      )}
      {View && <View {...editing} />}
      <ConflictDialog draft={draft} onRecreate={() => finish(draft.recreate())} />
    </div>
  );
}
