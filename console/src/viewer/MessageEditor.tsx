// Edits a message as text or field by field. What cannot be typed, such as DICOM, has only fields.
import { EditorView } from "@codemirror/view";
import { Group, SegmentedControl, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { call, type Schemas } from "../api/client";
import { CodeEditor } from "../code/CodeEditor";
import { Loaded } from "../ui/ErrorNote";
import { sentence } from "../ui/words";
import { FieldForm } from "./FieldForm";
import { languageOf } from "./formats";
import { editable } from "./lineEnds";
import { MessageTree } from "./MessageTree";
import { type MessageNode, type NodeEdit, type Subject, viewQuery } from "./viewed";

/** The whole new text, or else the changes to make. Empty while nothing has changed. */
export interface Correction {
  text?: string;
  edits?: NodeEdit[];
}

interface Props {
  subject: Subject;
  correction: Correction;
  onChange: (correction: Correction) => void;
  title?: ReactNode;
}

export function MessageEditor(props: Props) {
  const whole = viewQuery("view_message_text", { ...props.subject, whole: true });
  const query = useQuery({ ...whole, gcTime: 0 });
  return <Loaded query={query}>{(raw) => <Editing {...props} raw={raw} />}</Loaded>;
}

function Editing({ subject, correction, onChange, title, raw }: Props & { raw: Schemas["Raw"] }) {
  const { channelId } = subject;
  const isTyped = raw.isExact && (raw.encoding === "text" || raw.format === "binary");
  const [view, setView] = useState(isTyped ? "text" : "fields");
  const text = correction.text ?? raw.text;
  const message = isTyped
    ? { text, format: raw.format }
    : { ...subject.message, edits: correction.edits };

  async function apply(edit: NodeEdit) {
    const edits = [...(correction.edits ?? []), edit];
    const tried = { channelId, message: { ...message, edits }, whole: isTyped };
    const { view: edited } = await call("view_message_text", tried);
    onChange(isTyped ? { text: edited.text } : { edits });
  }

  return (
    <div className="pane">
      <div className="pane-bar">
        <Group gap="xs" flex={1} miw={0}>
          {title}
        </Group>
        {isTyped && (
          <SegmentedControl
            size="xs"
            aria-label="Edit as"
            value={view}
            onChange={setView}
            data={[
              { value: "fields", label: "Fields" },
              { value: "text", label: "Text" },
            ]}
          />
        )}
      </div>
      {view === "text" ? (
        <TextEditing
          channelId={channelId}
          format={raw.format}
          text={text}
          onChange={(typed) => onChange(typed === raw.text ? {} : { text: typed })}
        />
      ) : (
        <FieldEditing subject={{ channelId, message }} correction={correction} onApply={apply} />
      )}
    </div>
  );
}

interface FieldProps {
  subject: Subject;
  correction: Correction;
  onApply: (edit: NodeEdit) => Promise<void>;
}

function FieldEditing({ subject, correction, onApply }: FieldProps) {
  const [chosen, setChosen] = useState<MessageNode>();
  return (
    <>
      <MessageTree
        subject={subject}
        changed={correction.edits?.map((each) => each.path)}
        onSelect={setChosen}
      />
      <FieldForm key={chosen?.path} node={chosen} onApply={onApply} />
    </>
  );
}

interface TextProps {
  channelId?: string;
  format: string;
  text: string;
  onChange: (text: string) => void;
}

function TextEditing({ channelId, format, text, onChange }: TextProps) {
  const [{ shown, restore }] = useState(() => editable(text));
  const [typed, setTyped] = useState(shown);
  const [settled] = useDebouncedValue(text, 700);
  const reading = useQuery(
    viewQuery("view_message_nodes", { channelId, message: { text: settled, format }, limit: 1 }),
  );
  const fault = reading.data?.fault;
  return (
    <>
      <CodeEditor
        label="The message's text"
        language={languageOf(format)}
        extension={EditorView.lineWrapping}
        value={typed}
        onChange={(value) => {
          setTyped(value);
          onChange(restore(value));
        }}
        fill
      />

      {fault && (
        <Text className="pane-bar below" size="xs" c="yellow" role="status">
          The channel could not read this. {sentence(fault)}
        </Text>
      )}
    </>
  );
}
