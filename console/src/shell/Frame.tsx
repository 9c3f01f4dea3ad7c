// What surrounds every page: the navigation, and the person's menu.
import { Anchor, Box, Menu, NavLink, Text, useMantineColorScheme } from "@mantine/core";
import { ModalsProvider } from "@mantine/modals";
import {
  type Icon,
  IconBook,
  IconCheck,
  IconLogout,
  IconUserCircle,
  IconUserCog,
} from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";
import { Link, Outlet, useLocation } from "react-router";
import { signOut, usePerson } from "../session/session";
import { Logo } from "./Logo";

export interface Place {
  label: string;
  to: string;
  icon: Icon;
  /** The heading that it stands under. */
  group?: string;
  forAdministrators?: boolean;
}

export function usePlaces(places: Place[]) {
  const { administrator } = usePerson();
  return places.filter((place) => administrator || !place.forAdministrators);
}

interface Props {
  places: Place[];
  name?: string;
  /** Stands under the logo. */
  children?: ReactNode;
}

export function Frame({ places, name, children }: Props) {
  const { pathname } = useLocation();
  const shown = usePlaces(places);
  return (
    <ModalsProvider>
      <div className="frame">
        <nav aria-label="Main">
          <Anchor href="#content" className="skip-link" size="sm">
            Skip to the content
          </Anchor>
          <Anchor component={Link} to="/" underline="never" px={6} mb={10}>
            <Logo name={name} />
          </Anchor>
          {children}
          {shown.map((place, index) => {
            const isHere = `${pathname}/`.startsWith(`${place.to}/`);
            return (
              <Fragment key={place.to}>
                {place.group !== shown[index - 1]?.group && (
                  <Text size="xs" c="dimmed" fw={600} px={10} mt={12} mb={2} visibleFrom="sm">
                    {place.group}
                  </Text>
                )}
                <NavLink
                  component={Link}
                  to={place.to}
                  label={place.label}
                  leftSection={<place.icon size={17} stroke={1.7} />}
                  active={isHere}
                  aria-current={isHere ? "page" : undefined}
                />
              </Fragment>
            );
          })}
          <Box mt="auto" pt={8} />
          <NavLink
            href="/help"
            target="_blank"
            label="Manual"
            leftSection={<IconBook size={17} stroke={1.7} />}
          />
          <PersonMenu />
        </nav>
        <main id="content" tabIndex={-1}>
          <Outlet />
        </main>
      </div>
    </ModalsProvider>
  );
}

const THEMES = [
  ["light", "Light"],
  ["dark", "Dark"],
  ["auto", "As the system"],
] as const;

function PersonMenu() {
  const { user, version } = usePerson();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Menu position="right-end" width={200} shadow="md">
      <Menu.Target>
        <NavLink
          component="button"
          label={user}
          aria-label={`Signed in as ${user}`}
          noWrap
          leftSection={<IconUserCircle size={17} stroke={1.7} />}
        />
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>Theme</Menu.Label>
        {THEMES.map(([value, label]) => (
          <Menu.Item
            key={value}
            onClick={() => setColorScheme(value)}
            leftSection={<IconCheck size={15} opacity={value === colorScheme ? 1 : 0} />}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item component="a" href="/account" leftSection={<IconUserCog size={15} />}>
          Your account
        </Menu.Item>
        <Menu.Item onClick={signOut} leftSection={<IconLogout size={15} />}>
          Sign out
        </Menu.Item>
        <Menu.Label>Quayline {version}</Menu.Label>
      </Menu.Dropdown>
    </Menu>
  );
}
