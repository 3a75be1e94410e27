import type { ReactNode } from "react";
import { Page } from "../../kit/layout.tsx";
import { useTabs } from "../../kit/use-tabs.tsx";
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
  const { current, links } = useTabs("alerts", "Alerts", TABS);
  return (
    <Page title="Alerts">
      {links}
      <current.View />
    </Page>
  );
}
