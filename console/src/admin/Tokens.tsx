// The tokens and connected clients: listing, making and revoking them.
import { Alert, Badge, Button, NativeSelect, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import type { Arguments, Schemas } from "../api/client";
import { useAction, useApi } from "../api/hooks";
import { usePerson } from "../session/session";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/ErrorNote";
import { Grid } from "../ui/Grid";
import { Panel } from "../ui/Panel";
import { dateTime } from "../ui/words";
import { FormDialog } from "./FormDialog";
import { showOnce } from "./showOnce";

type Token = Schemas["TokenSummary"];
type Wanted = Required<Arguments<"create_token">>;

const AUDIENCES: Record<string, string> = { mcp: "MCP", api: "REST API" };

function nameOf(token: Token) {
  return token.client ?? `Token ${token.id}`;
}

export function TokenList({ audience, empty }: { audience?: string; empty: string }) {
  const query = useApi("list_tokens", {}, { refetchInterval: 5000 });
  const revoke = useAction("revoke_token", { refreshes: ["list_tokens"] });
  const askToRevoke = async (token: Token) => {
    const body = `It can no longer act for ${token.user}, from this moment.`;
    const question = { title: `Revoke ${nameOf(token)}?`, body, action: "Revoke", danger: true };
    if (await confirm(question)) revoke.mutate({ id: token.id });
  };
  return (
    <Loaded query={query}>
      {({ tokens }) => {
        const shown = tokens.filter((each) => !audience || each.audience === audience);
        return shown.length ? (
          <Grid
            label="Tokens"
            rows={shown}
            rowKey={(each) => each.id}
            columns={[
              { title: "Client", cell: (each) => <bdi>{nameOf(each)}</bdi> },
              { title: "Acts for", cell: (each) => each.user },
              { title: "Access", cell: (each) => <Badge color="gray">{each.access}</Badge> },
              !audience && { title: "Opens", cell: (each) => AUDIENCES[each.audience] },
              { title: "Since", cell: (each) => <time>{dateTime(each.created)}</time> },
              {
                title: "Actions",
                kind: "actions",
                cell: (each) => (
                  <Button
                    variant="subtle"
                    size="compact-xs"
                    color="red"
                    onClick={() => askToRevoke(each)}
                  >
                    Revoke
                  </Button>
                ),
              },
            ]}
          />
        ) : (
          <Text size="sm" c="dimmed">
            {empty}
          </Text>
        );
      }}
    </Loaded>
  );
}

export function TokensTab() {
  const [isMaking, setMaking] = useState(false);
  return (
    <Panel
      title="Tokens"
      description="A token lets a program act for a user, with at most that user's rights."
      help="people-and-rights#tokens"
      actions={
        <Button leftSection={<IconPlus size={14} />} onClick={() => setMaking(true)}>
          New token
        </Button>
      }
    >
      <TokenList empty="There are none yet." />
      {isMaking && <TokenDialog onClose={() => setMaking(false)} />}
    </Panel>
  );
}

function TokenDialog({ onClose }: { onClose: () => void }) {
  const users = useApi("list_users", {}).data?.users ?? [];
  const { user } = usePerson();
  const [wanted, setWanted] = useState<Wanted>({ user, access: "read", audience: "mcp" });
  const field = (name: keyof Wanted) => ({
    value: wanted[name],
    onChange: (event: { target: { value: string } }) =>
      setWanted({ ...wanted, [name]: event.target.value }),
  });
  const create = useAction("create_token", {
    refreshes: ["list_tokens"],
    showsError: true,
    onSuccess: ({ token }) => {
      onClose();
      showOnce("Your new token", "Copy it now: it is shown this once.", token);
    },
  });
  return (
    <FormDialog
      title="New token"
      verb="Make token"
      action={create}
      onSubmit={() => create.mutate(wanted)}
      onClose={onClose}
    >
      <NativeSelect label="Acts for" data={users.map((each) => each.name)} {...field("user")} />
      <NativeSelect
        label="Access"
        data={[
          { value: "read", label: "Read: look, and change nothing" },
          { value: "manage", label: "Manage: also start, stop and resubmit" },
          { value: "full", label: "Full: also save, test and deploy" },
        ]}
        {...field("access")}
      />
      <NativeSelect
        label="Opens"
        data={Object.entries(AUDIENCES).map(([value, label]) => ({ value, label }))}
        {...field("audience")}
      />
      {wanted.audience === "api" && (
        <Alert color="yellow" p="xs">
          It can read patient data whatever the content switch says. Never give it to an assistant.
        </Alert>
      )}
    </FormDialog>
  );
}
