import "./data.css";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useProject } from "../../api/project.ts";
import { LinkButton } from "../../kit/button.tsx";
import { Page } from "../../kit/layout.tsx";
import { useTabs } from "../../kit/use-tabs.tsx";
import { useHref } from "../../lib/location.ts";
import { EventsTab } from "./events/events-tab.tsx";
import { PropertiesTab } from "./events/properties-tab.tsx";
import { ImportsTab } from "./imports/imports-tab.tsx";
import { RejectsTab } from "./imports/rejects-tab.tsx";
import { LeftOutTab } from "./names/left-out-tab.tsx";
import { UnitsTab } from "./names/units-tab.tsx";
import { ProjectsTab } from "./projects/projects-tab.tsx";
import { QuarantineNotice, QuarantineTab } from "./quarantine/quarantine-tab.tsx";
import { SourcesTab } from "./sources/sources-tab.tsx";
import { RollupsTab } from "./storage/rollups-tab.tsx";
import { StorageTab } from "./storage/storage-tab.tsx";

const TABS = [
  { name: "events", label: "Events", View: EventsTab },
  { name: "properties", label: "Properties", View: PropertiesTab },
  { name: "units", label: "Units", View: UnitsTab },
  { name: "left-out", label: "Left out", View: LeftOutTab },
  { name: "imports", label: "Imports", View: ImportsTab },
  { name: "rejects", label: "Rejected", View: RejectsTab },
  { name: "quarantine", label: "Held back", View: QuarantineTab },
  { name: "sources", label: "Sources", View: SourcesTab },
  { name: "rollups", label: "Rollups", View: RollupsTab },
  { name: "storage", label: "Storage", View: StorageTab },
  { name: "projects", label: "Projects", View: ProjectsTab },
];

export function DataPage(): ReactNode {
  const { can } = useProject();
  const href = useHref();
  const { current, links } = useTabs("data", "Data", TABS);
  return (
    <Page
      title="Data"
      actions={
        can("admin") && (
          <LinkButton tone="primary" icon={Plus} href={href("start")}>
            Add data
          </LinkButton>
        )
      }
    >
      <div className="data-tabs">{links}</div>
      {current.name !== "quarantine" && <QuarantineNotice />}
      <current.View />
    </Page>
  );
}
