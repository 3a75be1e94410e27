import "./experiments.css";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useProject } from "../../api/project.ts";
import { LinkButton } from "../../kit/button.tsx";
import { Page, Tabs } from "../../kit/layout.tsx";
import { useHref, useLocation } from "../../lib/location.ts";

const TABS = { experiments: "Overview", analyse: "Analyse existing data", power: "Power calculator" };

export function ExperimentTabs({ children }: { children: ReactNode }): ReactNode {
  const href = useHref();
  const { page } = useLocation();
  const { can } = useProject();
  return (
    <Page
      title="Experiments"
      actions={
        can("admin") && (
          <LinkButton tone={page === "experiments" ? "primary" : "plain"} icon={Plus} href={href("define")}>
            New experiment
          </LinkButton>
        )
      }
    >
      <Tabs
        label="Experiments"
        tabs={Object.entries(TABS).map(([name, label]) => ({ label, href: href(name), isCurrent: name === page }))}
      />
      {children}
    </Page>
  );
}
