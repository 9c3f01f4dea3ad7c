import type { ReactNode } from "react";
import { NavLink } from "react-router";

export interface LinkTab {
  to: string;
  label: string;
  badge?: ReactNode;
}

/** Tabs that each have an address. */
export function LinkTabs({ label, tabs }: { label: string; tabs: LinkTab[] }) {
  return (
    <nav className="link-tabs" aria-label={label}>
      {tabs.map((tab) => (
        <NavLink key={tab.to} to={tab.to}>
          {tab.label}
          {tab.badge}
        </NavLink>
      ))}
    </nav>
  );
}
