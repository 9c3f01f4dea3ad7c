// Invites an engine, or changes how the Hub files one.
import { NativeSelect, TextInput } from "@mantine/core";
import { useState } from "react";
import { FormDialog, problemAt } from "../admin/FormDialog";
import { showOnce } from "../admin/showOnce";
import type { Result } from "../api/client";
import { useAction, useApi } from "../api/hooks";
import { dateTime } from "../ui/words";
import type { FleetEngine } from "./standing";

export function showInvitation({ id, url, code, expires }: Result<"invite_engine">) {
  showOnce(
    `The code for ${id}`,
    `Send this to the site's administrator. They run it on the engine's machine, or enter its address and code on their console's Hub page. It works once, until ${dateTime(expires)}, and is not shown again.`,
    `quayline hub-link enrol ${url} ${code} --access read --zone default`,
  );
}

export function EngineDialog({ engine, onClose }: { engine?: FleetEngine; onClose: () => void }) {
  const zones = useApi("list_zones", {}).data?.zones ?? ["default"];
  const [id, setId] = useState(engine?.id ?? "");
  const [description, setDescription] = useState(engine?.description ?? "");
  const [zone, setZone] = useState(engine?.zone ?? "default");
  const save = useAction(engine ? "change_engine" : "invite_engine", {
    refreshes: ["list_engines"],
    showsError: true,
    onSuccess: (result) => {
      onClose();
      if ("code" in result) showInvitation(result);
    },
  });
  return (
    <FormDialog
      title={engine ? `Change ${engine.id}` : "Enrol an engine"}
      verb={engine ? "Save" : "Make a code"}
      action={save}
      fields={["id"]}
      onSubmit={() => save.mutate({ id: id.trim(), description: description.trim(), zone })}
      onClose={onClose}
    >
      {!engine && (
        <TextInput
          label="Id"
          description="Assistants call it by this, such as st-marys."
          required
          data-autofocus
          value={id}
          error={problemAt(save.error, "id")}
          onChange={(event) => setId(event.target.value)}
        />
      )}
      <TextInput
        label="Description"
        maxLength={200}
        value={description}
        onChange={(event) => setDescription(event.target.value)}
      />
      <NativeSelect
        label="Zone"
        description="The Hub's users with a right in this zone reach the engine."
        data={zones}
        value={zone}
        onChange={(event) => setZone(event.target.value)}
      />
    </FormDialog>
  );
}
