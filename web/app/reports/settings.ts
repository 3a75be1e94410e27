import type { DateChoice } from "../../../src/query/date-ranges.ts";
import { bucketSizeFor, type Dates } from "../../../src/query/date-ranges.ts";
import type { Report } from "../../../src/query/report.ts";
import { dateChoiceOf } from "../../../src/query/report-questions.ts";
import type { Edit, ReportQuestion } from "../answers/view.ts";
import { PEOPLE } from "../api/units.ts";
import { kindOf } from "../kinds/table.ts";

/** The chart that the report names if its question can fill that one, and else the first that it can. */
export function chartOf({ question, display: { chart = "" } }: Report): string {
  const { charts, buckets } = kindOf(question.kind);
  const hasBuckets = buckets?.sizeOf(question) !== undefined;
  const fitting = Object.keys(charts(PEOPLE)).filter(
    (name) => !buckets?.charts || buckets.charts.includes(name) === hasBuckets,
  );
  return fitting.includes(chart) ? chart : fitting[0];
}

/** Where only some charts draw buckets, the question asks for them just while one of those is shown. */
export function withChart(report: Report, chart: string, datesOf: (span: DateChoice) => Dates): Report {
  const { buckets } = kindOf(report.question.kind);
  const size = buckets?.sizeOf(report.question) ?? bucketSizeFor(datesOf(dateChoiceOf(report)));
  const question =
    buckets?.charts && buckets.withSize(buckets.charts.includes(chart) ? size : undefined, report.question);
  return withEdit(report, { question, display: { chart } });
}

export function withEdit({ question, display }: Report, edit: Edit): Report {
  return { question: { ...question, ...edit.question } as ReportQuestion, display: { ...display, ...edit.display } };
}
