import type { ReactNode } from "react";
import { useProject } from "../../api/project.ts";
import { Page, Tabs } from "../../kit/layout.tsx";
import { useHref, useLocation } from "../../lib/location.ts";
import { AlertsTab } from "./alerts-tab.tsx";
import { DestinationsTab } from "./destinations-tab.tsx";
import { DigestsTab } from "./digests-tab.tsx";
import { HistoryTab } from "./history-tab.tsx";

const TABS = [
  { name: "alerts", label: "Alerts", View: AlertsTab, needs: "viewer" },
  { name: "digests", label: "Digests", View: DigestsTab, needs: "analyst" },
  { name: "destinations", label: "Destinations", View: DestinationsTab, needs: "analyst" },
  { name: "history", label: "History", View: HistoryTab, needs: "analyst" },
] as const;

export function AlertsPage(): ReactNode {
  const { can } = useProject();
  const { params } = useLocation();
  const href = useHref();
  const tabs = TABS.filter(({ needs }) => can(needs));
  const current = tabs.find(({ name }) => name === params.get("tab")) ?? tabs[0];
  return (
    <Page title="Alerts">
      {tabs.length > 1 && (
        <Tabs
          label="Alerts"
          tabs={tabs.map((tab) => ({
            label: tab.label,
            href: href("alerts", { tab: tab.name }),
            isCurrent: tab === current,
          }))}
        />
      )}
      <current.View />
    </Page>
  );
}
