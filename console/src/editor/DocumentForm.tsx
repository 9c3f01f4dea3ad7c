// A form for some of the keys at the top of a document.
import { useFormSchemas } from "../forms/context";
import { textOf } from "../forms/json";
import type { Layout } from "../forms/ObjectFields";
import { SchemaForm } from "../forms/SchemaForm";
import { type Schema, variantsOf } from "../forms/schema";
import { usePerson, zonesWith } from "../session/session";
import { Loaded } from "../ui/ErrorNote";
import type { Editing } from "./Workbench";

export function DocumentForm({ editing, ...layout }: { editing: Editing } & Layout) {
  const { draft, document, problems, readOnly, zone } = editing;
  const zones = zonesWith(usePerson(), "edit");
  return (
    <Loaded query={useFormSchemas()}>
      {({ kinds }) => {
        const root: Schema = kinds[draft.kind] ?? {};
        const own = variantsOf(root, root).get(textOf(document.type)) ?? root;
        const zoneChoice = { ...own.properties?.zone, enum: zones };
        return (
          <SchemaForm
            {...{ root, problems, readOnly, zone, ...layout }}
            schema={{ ...own, properties: { ...own.properties, zone: zoneChoice } }}
            channelId={draft.kind === "channel" ? draft.id : undefined}
            format={textOf(document.format)}
            value={document}
            onChange={draft.change}
          />
        );
      }}
    </Loaded>
  );
}
