import { Outlet } from "react-router";
import { LinkTabs } from "../ui/LinkTabs";
import { PageHeader } from "../ui/PageHeader";

const TABS = [
  { to: "users", label: "Users" },
  { to: "zones", label: "Zones" },
  { to: "tokens", label: "Tokens" },
  { to: "openid", label: "Single sign-on" },
];

export function PeoplePage() {
  return (
    <>
      <PageHeader title="People" help="people-and-rights" />
      <LinkTabs label="People" tabs={TABS} />
      <Outlet />
    </>
  );
}
