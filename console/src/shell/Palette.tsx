// Goes to any page or object by its name, from the keyboard.
import { Button, Kbd, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { useOs } from "@mantine/hooks";
import { Spotlight, type SpotlightActionData, spotlight } from "@mantine/spotlight";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useMatch, useNavigate } from "react-router";
import { useApi } from "../api/hooks";
import { CHANNEL_TABS } from "../channel/tabs";
import { signOut, useCan } from "../session/session";
import { type Place, usePlaces } from "./Frame";

export function Palette({ places }: { places: Place[] }) {
  const [isOpen, setOpen] = useState(false);
  const [navigate, can, system] = [useNavigate(), useCan(), useOs()];
  const { toggleColorScheme } = useMantineColorScheme();
  const otherTheme = useComputedColorScheme() === "dark" ? "light" : "dark";
  const objects = useApi("list_objects", {}, { enabled: isOpen }).data?.objects ?? [];
  const openId = useMatch("/channels/:id/*")?.params.id;
  const open = objects.find((each) => each.kind === "channel" && each.id === openId);

  const go = (label: string, to: string, kind: string): SpotlightActionData => ({
    id: to,
    label,
    keywords: kind,
    rightSection: <small>{kind}</small>,
    onClick: () => navigate(to),
  });
  const tabs = CHANNEL_TABS.filter((tab) => open && can(tab.needs ?? "view", open.zone));
  const actions: SpotlightActionData[] = [
    ...tabs.map((tab) => go(tab.label, `/channels/${openId}/${tab.to}`, "this channel")),
    ...usePlaces(places).map((place) => go(place.label, place.to, "page")),
    ...(can("edit") ? [go("New channel", "/channels/+new", "page")] : []),
    ...objects.map((each) => go(each.id, `/${each.kind}s/${each.id}`, each.kind)),
    { id: "theme", label: `Use the ${otherTheme} theme`, onClick: toggleColorScheme },
    { id: "sign-out", label: "Sign out", onClick: signOut },
  ];
  return (
    <>
      <Button
        variant="default"
        fw={400}
        px={8}
        mb={8}
        justify="flex-start"
        styles={{ label: { flex: 1 } }}
        leftSection={<IconSearch size={14} />}
        rightSection={<Kbd size="xs">{system === "macos" ? "⌘" : "Ctrl"} K</Kbd>}
        onClick={spotlight.open}
      >
        Go to
      </Button>
      <Spotlight
        actions={actions}
        limit={12}
        tagsToIgnore={[]}
        triggerOnContentEditable
        highlightQuery
        nothingFound="Nothing has that name."
        searchProps={{
          leftSection: <IconSearch size={18} />,
          placeholder: "A page, channel, connection or variable",
          "aria-label": "Go to",
        }}
        attributes={{ content: { "aria-label": "Go to" } }}
        onSpotlightOpen={() => setOpen(true)}
        onSpotlightClose={() => setOpen(false)}
      />
    </>
  );
}
