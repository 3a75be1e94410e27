import { ChartLine, Funnel, House } from "lucide-react";
import type { ReactNode } from "react";
import { activeEvents, useNames } from "../api/vocabulary.ts";
import { KIND_NAMES, kindOf } from "../kinds/table.ts";
import { LinkButton } from "../kit/button.tsx";
import { useHref } from "../lib/location.ts";
import { useReportHref } from "./report-href.ts";

/** A button for each kind of report, which opens its builder. */
export function BuilderLinks(): ReactNode {
  const href = useHref();
  return KIND_NAMES.map((name) => (
    <LinkButton key={name} icon={kindOf(name).icon} href={href(name)}>
      {kindOf(name).label}
    </LinkButton>
  ));
}

/** Where to go once the project has events. */
export function NextSteps(): ReactNode {
  const [href, reportHref] = [useHref(), useReportHref()];
  const names = useNames().data;
  const [first, second] = names ? activeEvents(names) : [];
  if (!first) return null;
  return (
    <div className="row">
      <LinkButton tone="primary" icon={House} href={href("")}>
        Go to Home
      </LinkButton>
      <LinkButton icon={ChartLine} href={reportHref({ question: { kind: "trend", metrics: [first.name] } })}>
        See a trend
      </LinkButton>
      {second && (
        <LinkButton icon={Funnel} href={reportHref({ question: { kind: "funnel", steps: [first.name, second.name] } })}>
          Build a funnel
        </LinkButton>
      )}
    </div>
  );
}
