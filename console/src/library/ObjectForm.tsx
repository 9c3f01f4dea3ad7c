// An object's name and zone, beside what its kind holds.
import { Input, SegmentedControl, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { DocumentForm } from "../editor/DocumentForm";
import { withNode } from "../editor/graphEdits";
import { AlertTest, ConnectionTest } from "../editor/TestButtons";
import type { Editing } from "../editor/Workbench";
import { CodeField } from "../forms/CodeField";
import { FormContext, useFormSchemas } from "../forms/context";
import { objectOf, textOf, withKey } from "../forms/json";
import { labelOf } from "../forms/labels";
import { ProblemNote } from "../forms/ProblemNote";
import { under } from "../forms/problems";
import { SchemaForm } from "../forms/SchemaForm";
import { type Schema, variantsOf } from "../forms/schema";
import { SOURCE } from "../graph/links";
import { Panel } from "../ui/Panel";
import { KINDS } from "./kinds";
import type { Kind } from "./outlines";
import { TableEditor } from "./TableEditor";

const GENERAL = ["description", "zone", "local", "holdsNoPatientData"];

export function ObjectForm(editing: Editing) {
  const { draft, document } = editing;
  const isNew = draft.id === undefined;
  const root: Schema = useFormSchemas().data?.kinds[draft.kind] ?? {};
  const types = [...variantsOf(root, root).keys()];
  const Body = BODIES[draft.kind];
  const retype = (type: string) => {
    const kept = Object.entries(document).filter(([key]) =>
      ["kind", "id", ...GENERAL].includes(key),
    );
    draft.replace({
      ...Object.fromEntries(kept),
      type,
      ...(type === "table" && { columns: ["from", "to"], rows: [] }),
    });
  };
  return (
    <>
      <ProblemNote problems={editing.problems.filter(({ path }) => path.length === 0)} />
      <div className="columns">
        <div className="narrow">
          <Panel title="General" description={isNew && KINDS[draft.kind].about}>
            <Stack gap="sm">
              {isNew && types.length > 0 && (
                <Input.Wrapper label="Type" labelElement="div">
                  <SegmentedControl
                    fullWidth
                    size="xs"
                    aria-label="Type"
                    data={types.map((value) => ({ value, label: labelOf(value) }))}
                    value={textOf(document.type)}
                    onChange={retype}
                  />
                </Input.Wrapper>
              )}
              <DocumentForm editing={editing} only={isNew ? ["id", ...GENERAL] : GENERAL} showAll />
            </Stack>
          </Panel>
          {draft.kind === "alert" && !isNew && (
            <Panel title="Try it" description="Each recipient gets a test notice.">
              <AlertTest editing={editing} />
            </Panel>
          )}
        </div>
        <Body {...editing} problems={editing.problems.filter(({ path }) => path.length > 0)} />
      </div>
    </>
  );
}

const BODIES: Record<Kind, (editing: Editing) => ReactNode> = {
  channel: NewChannel,
  connection: (editing) => (
    <div>
      <Panel title={labelOf(textOf(editing.document.type))} maw={640}>
        <Stack gap="sm">
          <DocumentForm
            key={textOf(editing.document.type)}
            editing={editing}
            omit={["kind", "id", ...GENERAL]}
          />
          <ConnectionTest editing={editing} />
        </Stack>
      </Panel>
    </div>
  ),
  variable: (editing) => (
    <div>
      {editing.document.type === "table" ? (
        <TableEditor {...editing} />
      ) : (
        <Panel
          title={labelOf(textOf(editing.document.type))}
          description={`A setting names it as {v:${textOf(editing.document.id) || "id"}}.`}
          maw={640}
        >
          <DocumentForm editing={editing} only={["value"]} />
        </Panel>
      )}
    </div>
  ),
  function: ({ draft, document, problems, readOnly }) => (
    <div>
      <FormContext value={{ root: {}, readOnly }}>
        <CodeField
          fill
          name="script"
          schema={{
            "x-checks": ["script"],
            description: "Each function, class and constant at its top level is published.",
          }}
          value={document.script}
          problems={under(problems, "script")}
          onChange={(script) => draft.change(withKey(document, "script", script))}
        />
      </FormContext>
    </div>
  ),
  alert: (editing) => (
    <>
      <div>
        <Panel title="Whom to tell">
          <DocumentForm editing={editing} only={["email", "webhook", "remindMinutes"]} showAll />
        </Panel>
      </div>
      <div>
        <Panel title="What to watch">
          <DocumentForm editing={{ ...editing, zone: "" }} only={["channels", "when"]} showAll />
        </Panel>
      </div>
    </>
  ),
};

/** Just enough to save one. Its graph is built in the editor. */
function NewChannel(editing: Editing) {
  const { draft, document, problems, zone } = editing;
  const root: Schema = useFormSchemas().data?.kinds.channel ?? {};
  return (
    <div>
      <Panel
        title="Where do its messages come from?"
        description="You add filters, mappings and destinations next."
        maw={640}
      >
        <Stack gap="sm">
          <DocumentForm editing={editing} only={["format", "formatOptions"]} />
          <SchemaForm
            root={root}
            schema={root.properties?.source ?? {}}
            only={["connector"]}
            zone={zone}
            value={objectOf(document.source)}
            problems={under(problems, SOURCE)}
            onChange={(source) => draft.change(withNode(document, SOURCE, () => source))}
          />
        </Stack>
      </Panel>
    </div>
  );
}
