import { EditorView } from "@codemirror/view";
import { Button, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { CodeEditor } from "../code/CodeEditor";
import { Loaded } from "../ui/ErrorNote";
import { number } from "../ui/words";
import { languageOf } from "./formats";
import { type Subject, viewQuery } from "./viewed";

/** A message as it is written. Of a long one, the start comes first. */
export function MessageText({ subject }: { subject: Subject }) {
  const [whole, setWhole] = useState(false);
  const query = useQuery({
    ...viewQuery("view_message_text", { ...subject, whole }),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {(raw) => (
        <>
          <CodeEditor
            label="The message's text"
            language={raw.encoding === "base64" ? "text" : languageOf(raw.format)}
            value={raw.text}
            extension={EditorView.lineWrapping}
            readOnly
            fill
          />

          {remark(raw) && (
            <div className="pane-bar below">
              <Text size="xs" c="dimmed">
                {remark(raw)}
              </Text>
              {isCut(raw) && (
                <Button variant="default" loading={query.isFetching} onClick={() => setWhole(true)}>
                  Show all
                </Button>
              )}
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

export function isCut(raw: Schemas["Raw"]) {
  return raw.text.length < raw.characters;
}

function remark(raw: Schemas["Raw"]) {
  if (isCut(raw)) return `This is the start of ${number(raw.characters)} characters.`;
  if (raw.encoding === "base64") return "The bytes are shown in Base64.";
  if (raw.encoding === "dicom_json") return "The tags are shown as DICOM JSON, without pixel data.";
  if (raw.isExact) return "";
  return "Some bytes are not in the channel's character set, and are shown as codes.";
}
