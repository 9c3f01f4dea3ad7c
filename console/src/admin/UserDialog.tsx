import { Checkbox, Group, SegmentedControl, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import type { Arguments, Schemas } from "../api/client";
import { useAction, useApi } from "../api/hooks";
import { FormDialog, problemAt } from "./FormDialog";

type Grants = NonNullable<Arguments<"add_user">["grants"]>;

interface Props {
  user?: Schemas["Account"];
  onAdded: (name: string) => void;
  onClose: () => void;
}

export function UserDialog({ user, onAdded, onClose }: Props) {
  const zones = useApi("list_zones", {}).data?.zones ?? [];
  const [name, setName] = useState(user?.name ?? "");
  const [administrator, setAdministrator] = useState(user?.administrator ?? false);
  const [grants, setGrants] = useState((user?.grants ?? {}) as Grants);
  const save = useAction(user ? "change_user" : "add_user", {
    refreshes: ["list_users"],
    showsError: true,
    onSuccess: (saved) => {
      onClose();
      if (!user) onAdded(saved.name);
    },
  });
  return (
    <FormDialog
      title={user ? `Rights of ${user.name}` : "Add a user"}
      verb={user ? "Save" : "Add"}
      action={save}
      fields={["name"]}
      onSubmit={() => save.mutate({ name: name.trim(), administrator, grants })}
      onClose={onClose}
    >
      {!user && (
        <TextInput
          label="Name"
          description="For single sign-on, their email address."
          required
          data-autofocus
          value={name}
          error={problemAt(save.error, "name")}
          onChange={(event) => setName(event.target.value)}
        />
      )}
      <Checkbox
        label="Administrator"
        description="May do everything in every zone, and manage users and settings."
        checked={administrator}
        onChange={(event) => setAdministrator(event.target.checked)}
      />
      {!administrator && (
        <>
          {zones.map((zone) => (
            <Group key={zone} justify="space-between" wrap="nowrap">
              <Text size="sm" truncate>
                Zone <b>{zone}</b>
              </Text>
              <SegmentedControl
                size="xs"
                flex="none"
                tt="capitalize"
                aria-label={`Right in ${zone}`}
                data={["none", "view", "manage", "edit"]}
                value={grants[zone] ?? "none"}
                onChange={(right) => setGrants({ ...grants, [zone]: right as Grants[string] })}
              />
            </Group>
          ))}
          <Text size="xs" c="dimmed">
            View reads channels and their messages. Manage also starts, stops and resubmits. Edit
            also saves and deploys.
          </Text>
        </>
      )}
    </FormDialog>
  );
}
