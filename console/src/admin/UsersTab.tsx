import { Badge, Button, Group, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useAction, useApi } from "../api/hooks";
import { usePerson } from "../session/session";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/ErrorNote";
import { Grid } from "../ui/Grid";
import { Panel } from "../ui/Panel";
import { showOnce } from "./showOnce";
import { UserDialog } from "./UserDialog";

type Account = Schemas["Account"];

const SIGN_INS = {
  none: "Not set up yet",
  password: "Password",
  "password+totp": "Password and app",
  openid: "Single sign-on",
};

function Rights({ user }: { user: Account }) {
  const grants = Object.entries(user.grants);
  if (user.administrator) return <Badge color="violet">Administrator</Badge>;
  return (
    <Group gap={6}>
      {grants.map(([zone, right]) => (
        <Badge key={zone} color="gray">
          {zone}: {right}
        </Badge>
      ))}
      {!grants.length && (
        <Text size="sm" c="dimmed">
          None
        </Text>
      )}
    </Group>
  );
}

export function UsersTab() {
  const me = usePerson().user;
  const query = useApi("list_users", {});
  const [editing, setEditing] = useState<Account | "new">();
  const remove = useAction("remove_user", { refreshes: ["list_users", "list_tokens"] });
  const link = useAction("create_set_up_link", {
    onSuccess: ({ url }, { name }) => {
      const note = `With it, ${name} chooses how to sign in. It works once, within 24 hours.`;
      showOnce(`Set-up link for ${name}`, note, url);
    },
  });
  const askToRemove = async ({ name }: Account) => {
    const body = "They are signed out at once, and their tokens and clients stop working.";
    if (await confirm({ title: `Remove ${name}?`, body, action: "Remove", danger: true })) {
      remove.mutate({ name });
    }
  };
  const buttons = (user: Account) => {
    const plain = { variant: "subtle", size: "compact-xs" };
    return (
      <Group gap={4} justify="flex-end" wrap="nowrap">
        {user.name !== "admin" && user.name !== me && (
          <>
            <Button {...plain} color="red" onClick={() => askToRemove(user)}>
              Remove
            </Button>
            <Button {...plain} onClick={() => setEditing(user)}>
              Change rights
            </Button>
          </>
        )}
        <Button {...plain} onClick={() => link.mutate({ name: user.name })}>
          Set-up link
        </Button>
      </Group>
    );
  };
  return (
    <Panel
      title="Users"
      description="A user has one right in each zone. Every right lets them read that zone's messages."
      actions={
        <Button leftSection={<IconPlus size={14} />} onClick={() => setEditing("new")}>
          Add user
        </Button>
      }
    >
      <Loaded query={query}>
        {({ users }) => (
          <Grid
            label="Users"
            rows={users}
            rowKey={(user) => user.name}
            columns={[
              { title: "Name", cell: (user) => <b>{user.name}</b> },
              { title: "Rights", cell: (user) => <Rights user={user} /> },
              { title: "Signs in with", cell: (user) => SIGN_INS[user.signIn] },
              { title: "Actions", kind: "actions", cell: buttons },
            ]}
          />
        )}
      </Loaded>
      {editing && (
        <UserDialog
          user={editing === "new" ? undefined : editing}
          onAdded={(name) => link.mutate({ name })}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Panel>
  );
}
