import { ArrowUpRight } from "lucide-react";
import type { ReactNode } from "react";
import type { ReportInput } from "../../../../src/query/report.ts";
import { useReportHref } from "../../reports/report-href.ts";

/** Opens a card's question in its builder. */
export function OpenLink({ title, report }: { title: string; report: ReportInput }): ReactNode {
  const label = `Open ${title} as a question`;
  return (
    <a className="button icon quiet" href={useReportHref()(report)} aria-label={label} title={label}>
      <ArrowUpRight />
    </a>
  );
}
