import type { ReactNode } from "react";
import type { Report } from "../../../src/query/report.ts";
import { datesLine } from "../answers/notes.tsx";
import { ChartMenu } from "../answers/share.tsx";
import { Card } from "../kit/layout.tsx";
import type { MenuEntry } from "../kit/overlays.tsx";
import { WarningNotices } from "../kit/states.tsx";
import { navigate } from "../lib/location.ts";
import { AnswerPanel } from "./answer-panel.tsx";
import { useAnswers, useFollowUps, useShareEntries } from "./hooks.ts";
import { type SavedRevision, useReportHref } from "./report-href.ts";
import { chartOf } from "./settings.ts";

interface ReportCardProps {
  readonly title: string;
  readonly report: Report;
  readonly origin?: SavedRevision;
  /** More for its menu. */
  readonly entries?: readonly (MenuEntry | false)[];
  readonly hasMenu?: boolean;
  /** Shown above its chart. */
  readonly notices?: readonly string[];
}

export function ReportCard(props: ReportCardProps): ReactNode {
  const { title, report, origin, entries = [], hasMenu = true, notices = [] } = props;
  const answers = useAnswers(report, { keepsLast: false });
  const shareEntries = useShareEntries(report, answers.data);
  const followUps = useFollowUps(report, answers.data).map((one) => ({ ...one, onAction: () => navigate(one.href) }));
  return (
    <Card
      title={title}
      href={useReportHref()(report, origin)}
      subtitle={answers.data ? datesLine(answers.data) : "\u00a0"}
      actions={hasMenu && <ChartMenu title={title} entries={[...followUps, ...shareEntries, ...entries]} />}
    >
      <WarningNotices messages={notices} />
      <AnswerPanel answers={answers} chart={chartOf(report)} display={report.display} isCompact />
    </Card>
  );
}
