import type { ComponentType, ReactNode } from "react";
import type { Access } from "../../../src/model/access.ts";
import { useProject } from "../api/project.ts";
import { useHref, useLocation } from "../lib/location.ts";
import { Tabs } from "./layout.tsx";

export interface PageTab {
  readonly name: string;
  readonly label: string;
  readonly View: ComponentType;
  /** Left out, anyone who can open the page sees it. */
  readonly needs?: Access;
}

/** The tab that the address names, or else the first that this user may see, and the links to those that they may. */
export function useTabs(page: string, label: string, all: readonly PageTab[]): { current: PageTab; links: ReactNode } {
  const { can } = useProject();
  const { params } = useLocation();
  const href = useHref();
  const open = all.filter(({ needs }) => !needs || can(needs));
  const current = open.find(({ name }) => name === params.get("tab")) ?? open[0];
  const tabs = open.map((tab) => ({
    label: tab.label,
    href: href(page, { tab: tab.name }),
    isCurrent: tab === current,
  }));
  return { current, links: tabs.length > 1 && <Tabs label={label} tabs={tabs} /> };
}
