import { ChartLine } from "lucide-react";
import { bucketSizeFor } from "../../../../src/query/date-ranges.ts";
import { anyActivity } from "../../api/vocabulary.ts";
import { intervalBuckets, type ReportKind } from "../report-kind.ts";
import { TrendBuilder } from "./builder.tsx";
import { trendDownload } from "./download.ts";
import { trendFollowUps } from "./follow-ups.ts";
import { metricName } from "./rows.ts";
import { TrendView } from "./view.tsx";

export const trend: ReportKind<"trend"> = {
  title: "Trends",
  label: "Trend",
  icon: ChartLine,
  charts: () => ({ line: "Line", bar: "Bar", table: "Table", totals: "Totals", number: "Number" }),
  // A rolling window needs buckets of a day.
  buckets: {
    ...intervalBuckets(),
    withSize: (interval, { metrics }) => ({
      interval,
      rolling: undefined,
      metrics: metrics.map((metric) => ({ ...metric, rolling: undefined })),
    }),
  },
  Builder: TrendBuilder,
  View: TrendView,
  download: trendDownload,
  followUps: trendFollowUps,
  firstReport: ({ vocabulary, range, dates }) => ({
    question: {
      kind: "trend",
      metrics: [{ ...anyActivity(vocabulary), measure: "people" }],
      interval: bucketSizeFor(dates),
    },
    display: { range },
  }),
  nameOf({ metrics, formulas }, counted) {
    const named = formulas.flatMap((formula) => (typeof formula === "object" && formula.name) || []);
    return (named.length > 0 ? named : metrics.map((metric) => metricName(metric, counted))).join(", ");
  },
  isEmpty: ({ metrics }) => metrics.every(({ values }) => values.every((value) => !value)),
};
