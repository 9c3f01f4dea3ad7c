import { Badge, Button, Group, Input, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import type { Result } from "../api/client";
import { useAction, useApi } from "../api/hooks";
import { CopyLine } from "../ui/CopyLine";
import { confirm } from "../ui/confirm";
import { ErrorNote, Loaded } from "../ui/ErrorNote";
import { notifyDone } from "../ui/notify";
import { Panel } from "../ui/Panel";
import { problemAt } from "./FormDialog";

export function OpenidTab() {
  const query = useApi("get_openid_provider", {});
  return (
    <Loaded query={query}>
      {(stored) => (
        <Panel
          title="Single sign-on"
          description="People can sign in at an OpenID Connect provider. Each must still be added as a user here."
          help="people-and-rights#openid-connect"
          actions={
            <Badge color={stored.issuer ? "green" : "gray"}>{stored.issuer ? "On" : "Off"}</Badge>
          }
          maw={720}
        >
          <ProviderForm key={stored.issuer} stored={stored} />
        </Panel>
      )}
    </Loaded>
  );
}

function ProviderForm({ stored }: { stored: Result<"get_openid_provider"> }) {
  const [typed, setTyped] = useState({
    issuer: stored.issuer ?? "",
    clientId: stored.clientId ?? "",
    clientSecret: "",
    label: stored.label ?? "single sign-on",
  });
  const save = useAction("set_openid_provider", {
    refreshes: ["get_openid_provider"],
    showsError: true,
    onSuccess: () => notifyDone("The provider answered, and is saved."),
  });
  const remove = useAction("remove_openid_provider", { refreshes: ["get_openid_provider"] });
  const field = (name: keyof typeof typed) => ({
    value: typed[name],
    error: problemAt(save.error, name),
    onChange: (event: { target: { value: string } }) =>
      setTyped({ ...typed, [name]: event.target.value }),
  });
  const askToRemove = async () => {
    const body = "Whoever signs in at the provider will need a new set-up link.";
    const question = { title: "Turn single sign-on off?", body, action: "Turn off", danger: true };
    if (await confirm(question)) remove.mutate({});
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(typed);
      }}
    >
      <Stack gap="sm">
        <Input.Wrapper
          label="Redirect address"
          labelElement="div"
          description="Register this at the provider first."
        >
          <CopyLine text={stored.redirectUri} />
        </Input.Wrapper>
        <TextInput
          label="Issuer"
          placeholder="https://login.example.org"
          required
          {...field("issuer")}
        />
        <TextInput label="Client id" required {...field("clientId")} />
        <TextInput
          label="Client secret"
          description="Type it for each save: the stored one is never shown or reused. A public client has none."
          type="password"
          autoComplete="new-password"
          {...field("clientSecret")}
        />
        <TextInput
          label="Label"
          description="Follows “Continue with” on the sign-in page."
          {...field("label")}
        />
        {!Object.keys(typed).some((name) => problemAt(save.error, name)) && (
          <ErrorNote error={save.error} />
        )}
        <Group gap="xs">
          <Button type="submit" loading={save.isPending}>
            Check and save
          </Button>
          {stored.issuer && (
            <Button variant="default" onClick={askToRemove}>
              Turn off
            </Button>
          )}
        </Group>
      </Stack>
    </form>
  );
}
