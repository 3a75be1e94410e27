import { Lightbulb, Repeat } from "lucide-react";
import { daysBetween } from "../../../../src/model/calendar.ts";
import { questionPath } from "../../../../src/query/dashboard-paths.ts";
import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import type { RetentionQuery } from "../../../../src/query/kinds/retention/schema.ts";
import { anyActivity } from "../../api/vocabulary.ts";
import { driversOf } from "../drivers/questions.ts";
import type { ReportKind } from "../report-kind.ts";
import { RetentionBuilder } from "./builder.tsx";
import { retentionDownload } from "./download.ts";
import { RetentionView } from "./view.tsx";

export const retention: ReportKind<"retention"> = {
  title: "Retention",
  label: "Retention",
  icon: Repeat,
  charts: ({ singular }) => ({ heat: "Heat map", curves: "Curves", value: `Value per ${singular}` }),
  buckets: {
    sizes: ["day", "week", "month"],
    sizeOf: ({ period }) => period,
    withSize: (size) => ({ period: size as RetentionQuery["period"] }),
  },
  Builder: RetentionBuilder,
  View: RetentionView,
  download: retentionDownload,
  followUps({ answers: [{ query }] }, data) {
    const { start, return: goal = start, period } = query;
    const question = driversOf(query, { start, goal, mostDays: { day: 7, week: 28, month: 90 }[period] }, data);
    return [{ label: "What makes them come back?", icon: Lightbulb, path: questionPath(question) }];
  },
  firstReport({ vocabulary, range, dates }) {
    const days = daysBetween(dates.from, dates.to);
    const period = days > 300 ? "month" : days > 20 ? "week" : "day";
    return {
      question: { kind: "retention", start: anyActivity(vocabulary), period },
      display: { range: range && "90d" },
    };
  },
  nameOf: ({ start, return: back = start }) => `Retention from ${selectorLabel(start)} to ${selectorLabel(back)}`,
  isEmpty: ({ cohorts }) => cohorts.every(({ people }) => people === 0),
};
