import { HeartPulse } from "lucide-react";
import { daysBetween } from "../../../../src/model/calendar.ts";
import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import { STATUSES } from "../../../../src/query/kinds/lifecycle/schema.ts";
import { anyActivity } from "../../api/vocabulary.ts";
import { capitalised } from "../../lib/format.ts";
import { intervalBuckets, type ReportKind } from "../report-kind.ts";
import { LifecycleBuilder } from "./builder.tsx";
import { lifecycleDownload } from "./download.ts";
import { LifecycleView } from "./view.tsx";

export const lifecycle: ReportKind<"lifecycle"> = {
  title: "Lifecycle",
  label: "Lifecycle",
  icon: HeartPulse,
  charts: ({ plural }) => ({ people: capitalised(plural), value: "Value" }),
  buckets: intervalBuckets(),
  Builder: LifecycleBuilder,
  View: LifecycleView,
  download: lifecycleDownload,
  firstReport({ vocabulary, range, dates }) {
    const days = daysBetween(dates.from, dates.to);
    const interval = days > 300 ? "month" : days > 20 ? "week" : "day";
    return {
      question: { kind: "lifecycle", activity: anyActivity(vocabulary), interval },
      display: { range: range && "90d" },
    };
  },
  nameOf: ({ activity }) => `Lifecycle of ${selectorLabel(activity)}`,
  isEmpty: (answer) => STATUSES.every((status) => !answer[status].some(Boolean)),
};
