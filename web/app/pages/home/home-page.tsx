import "./home-page.css";
import type { ReactNode } from "react";
import type { Vocabulary } from "../../../../src/library/project.ts";
import { paramsOf } from "../../../../src/query/dashboard-paths.ts";
import { bucketSizeFor } from "../../../../src/query/date-ranges.ts";
import { ACTIVE } from "../../../../src/query/expr/schema.ts";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { type Report, reportSchema } from "../../../../src/query/report.ts";
import { questionsOf } from "../../../../src/query/report-questions.ts";
import { useProject } from "../../api/project.ts";
import { type Names, useNames, useVocabulary } from "../../api/vocabulary.ts";
import { Page } from "../../kit/layout.tsx";
import { Loaded } from "../../kit/states.tsx";
import { startingRange } from "../../lib/date-ranges.ts";
import { editAddress, useHref, useLocation, useRedirect } from "../../lib/location.ts";
import { useAnswers } from "../../reports/hooks.ts";
import { ReportBar } from "../../reports/report-bar.tsx";
import { reportIn } from "../../reports/report-href.ts";
import { Activity } from "./activity.tsx";
import { LiveFeed } from "./live-feed.tsx";
import { TopEvents } from "./top-events.tsx";
import { TopSources } from "./top-sources.tsx";

const REFRESH_MS = 30_000;
const ACTIVITY = {
  kind: "trend",
  metrics: ["people", "count", "perPerson"].map((measure) => ({ event: ACTIVE, measure })),
  formulas: [],
  breakdown: [],
};

export function HomePage(): ReactNode {
  const vocabulary = useVocabulary({ everyMs: REFRESH_MS });
  const start = useHref()("start");
  // The cached vocabulary may be from before the first event came, so the redirect waits for a fresh one.
  const isEmpty = vocabulary.data?.events.length === 0;
  useRedirect(isEmpty && !vocabulary.isFetching && start);
  return (
    <Loaded query={useNames()} height="32rem">
      {(names) => vocabulary.data && !isEmpty && <Overview vocabulary={vocabulary.data} names={names} />}
    </Loaded>
  );
}

function Overview({ vocabulary, names }: { vocabulary: Vocabulary; names: Names }): ReactNode {
  const { timezone, can } = useProject();
  const href = useHref();
  const { range, dates } = startingRange(vocabulary, timezone);
  const inAddress = reportIn("trend", useLocation().params);
  const { question, display } =
    inAddress && !(inAddress instanceof Error)
      ? inAddress
      : { question: { interval: bucketSizeFor(dates) }, display: { range, compare: true } };
  const report = reportSchema.parse({ question: { ...question, ...ACTIVITY }, display });
  const answers = useAnswers<TrendAnswer>(report, { everyMs: REFRESH_MS });
  const show = (next: Report): void => editAddress(href("", paramsOf(next)));
  const [{ from, to, timezone: zone }] = questionsOf(report, timezone);
  const listProps = { names, report, timeframe: { from, to, timezone: zone }, everyMs: REFRESH_MS };

  return (
    <Page title="Home" actions={<ReportBar value={report} onChange={show} />}>
      <Activity
        answers={answers}
        hasPassive={names.events.some(({ passive }) => passive)}
        tab={report.display.chart}
        onTab={(chart) => show({ ...report, display: { ...report.display, chart } })}
      />
      <div className="columns">
        <TopEvents {...listProps} />
        <TopSources {...listProps} />
      </div>
      {can("read") && <LiveFeed />}
    </Page>
  );
}
