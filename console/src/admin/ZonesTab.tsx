import { Button, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useAction, useApi } from "../api/hooks";
import { IS_HUB } from "../hub/isHub";
import { noteSessionChanged } from "../session/key";
import { Loaded } from "../ui/ErrorNote";
import { Grid } from "../ui/Grid";
import { Panel } from "../ui/Panel";
import { FormDialog, problemAt } from "./FormDialog";

export function ZonesTab() {
  const query = useApi("list_zones", {});
  const users = useApi("list_users", {}).data?.users ?? [];
  const [isAdding, setAdding] = useState(false);
  const usersOf = (zone: string) =>
    users
      .filter((user) => Object.hasOwn(user.grants, zone))
      .map((user) => `${user.name} (${user.grants[zone]})`)
      .join(", ") || "Administrators only";
  return (
    <Panel
      title="Zones"
      description={`Each ${IS_HUB ? "engine" : "channel, connection and variable"} is in one zone. To a user with no right there, it does not exist.`}
      actions={
        <Button leftSection={<IconPlus size={14} />} onClick={() => setAdding(true)}>
          Add zone
        </Button>
      }
    >
      <Loaded query={query}>
        {({ zones }) => (
          <Grid
            label="Zones"
            rows={zones}
            columns={[
              { title: "Zone", width: 240, cell: (zone) => <b>{zone}</b> },
              { title: "Users", cell: usersOf },
            ]}
          />
        )}
      </Loaded>
      {isAdding && <ZoneDialog onClose={() => setAdding(false)} />}
    </Panel>
  );
}

function ZoneDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const add = useAction("add_zone", {
    refreshes: ["list_zones"],
    showsError: true,
    onSuccess: () => {
      noteSessionChanged();
      onClose();
    },
  });
  return (
    <FormDialog
      title="Add a zone"
      verb="Add"
      action={add}
      fields={["name"]}
      onSubmit={() => add.mutate({ name: name.trim() })}
      onClose={onClose}
    >
      <TextInput
        label="Name"
        description="Such as a department, a site or a customer. It cannot be changed later."
        required
        data-autofocus
        value={name}
        error={problemAt(add.error, "name")}
        onChange={(event) => setName(event.target.value)}
      />
    </FormDialog>
  );
}
