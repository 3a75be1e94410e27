import "./team.css";
import type { ReactNode } from "react";
import { useProject } from "../../api/project.ts";
import { Page, Tabs } from "../../kit/layout.tsx";
import { useHref, useLocation } from "../../lib/location.ts";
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
  const { can } = useProject();
  const { params } = useLocation();
  const href = useHref();
  const tabs = TABS.filter(({ needs }) => can(needs));
  const current = tabs.find(({ name }) => name === params.get("tab")) ?? tabs[0];
  return (
    <Page title="Team">
      {tabs.length > 1 && (
        <Tabs
          label="Team"
          tabs={tabs.map((tab) => ({
            label: tab.label,
            href: href("team", { tab: tab.name }),
            isCurrent: tab === current,
          }))}
        />
      )}
      <current.View />
    </Page>
  );
}
