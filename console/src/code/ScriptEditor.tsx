// JavaScript with completion, the engine's own syntax check, the Code Wizard and a large view.
import { snippet } from "@codemirror/autocomplete";
import type { EditorView } from "@codemirror/view";
import { Button, Group, Modal, Stack } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconArrowsMaximize, IconWand } from "@tabler/icons-react";
import { type ReactNode, useRef, useState } from "react";
import { useApi } from "../api/hooks";
import { CodeEditor, type CodeEditorProps, type Mark } from "./CodeEditor";
import { CodeWizard } from "./CodeWizard";
import { SCRIPT_COMPLETION } from "./completion";

type Props = Omit<CodeEditorProps, "language" | "extension" | "ref"> & {
  /** More buttons, which can write at the cursor. */
  tools?: (insert: (text: string) => void) => ReactNode;
};

export function ScriptEditor(props: Props) {
  const [isLarge, setLarge] = useState(false);
  const [script] = useDebouncedValue(props.value, 400);
  const enabled = !props.readOnly && script !== "";
  const errors = useApi("check_script_syntax", { script }, { enabled, gcTime: 0 }).data?.errors;
  const marks = errors?.length ? errors : props.marks;
  return (
    <>
      <WithTools
        {...props}
        marks={marks}
        onEnlarge={props.fill ? undefined : () => setLarge(true)}
      />
      <Modal
        opened={isLarge}
        onClose={() => setLarge(false)}
        closeOnEscape={false}
        title={props.label}
        size="85%"
      >
        <Stack h="72vh">
          <WithTools {...props} marks={marks} fill />
        </Stack>
      </Modal>
    </>
  );
}

const NO_MARKS: Mark[] = [];

function WithTools({ tools, onEnlarge, ...props }: Props & { onEnlarge?: () => void }) {
  const view = useRef<EditorView | undefined>(undefined);
  const [inWizard, setInWizard] = useState(false);
  const insertText = (text: string) =>
    view.current?.dispatch(view.current.state.replaceSelection(text));
  const insertCall = (template: string) => {
    setInWizard(false);
    if (!view.current) return;
    const { from, to } = view.current.state.selection.main;
    snippet(template)(view.current, null, from, to);
  };
  const quiet = { variant: "subtle", size: "compact-xs" };
  return (
    <Stack gap={4} flex={props.fill ? 1 : undefined} mih={0}>
      <CodeEditor
        minHeight={130}
        {...props}
        ref={view}
        language="javascript"
        extension={SCRIPT_COMPLETION}
        marks={props.marks ?? NO_MARKS}
      />
      <Group gap={4}>
        {!props.readOnly && (
          <Button {...quiet} leftSection={<IconWand size={14} />} onClick={() => setInWizard(true)}>
            Code Wizard
          </Button>
        )}
        {!props.readOnly && tools?.(insertText)}
        {onEnlarge && (
          <Button
            {...quiet}
            ml="auto"
            leftSection={<IconArrowsMaximize size={14} />}
            onClick={onEnlarge}
          >
            Enlarge
          </Button>
        )}
      </Group>
      <Modal
        opened={inWizard}
        onClose={() => setInWizard(false)}
        onExitTransitionEnd={() => view.current?.focus()}
        returnFocus={false}
        title="Code Wizard"
        size={900}
      >
        <CodeWizard onInsert={insertCall} />
      </Modal>
    </Stack>
  );
}
