import "./team.css";
import type { ReactNode } from "react";
import { Page } from "../../kit/layout.tsx";
import { useTabs } from "../../kit/use-tabs.tsx";
import { AuditTab } from "./audit-tab.tsx";
import { KeysTab } from "./keys-tab.tsx";
import { MembersTab } from "./members-tab.tsx";
import { TokensTab } from "./tokens-tab.tsx";

const TABS = [
  { name: "members", label: "Members", View: MembersTab, needs: "admin" },
  { name: "tokens", label: "Tokens", View: TokensTab, needs: "analyst" },
  { name: "keys", label: "Keys", View: KeysTab, needs: "admin" },
  { name: "audit", label: "Audit log", View: AuditTab, needs: "admin" },
] as const;

export function TeamPage(): ReactNode {
  const { current, links } = useTabs("team", "Team", TABS);
  return (
    <Page title="Team">
      {links}
      <current.View />
    </Page>
  );
}
