import { Funnel } from "lucide-react";
import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import { anyOrderLabel } from "../../../../src/query/kinds/funnel/labels.ts";
import { DEMO_FUNNEL } from "../../../../src/sources/demo/funnel.ts";
import { activeEvents } from "../../api/vocabulary.ts";
import { intervalBuckets, type ReportKind } from "../report-kind.ts";
import { FunnelBuilder } from "./builder.tsx";
import { funnelDownload } from "./download.ts";
import { funnelFollowUps } from "./follow-ups.ts";
import { FunnelView } from "./view.tsx";

export const funnel: ReportKind<"funnel"> = {
  title: "Funnels",
  label: "Funnel",
  icon: Funnel,
  charts: () => ({ steps: "Steps", time: "Time to convert", history: "Over time" }),
  buckets: { ...intervalBuckets(), charts: ["history"] },
  Builder: FunnelBuilder,
  View: FunnelView,
  download: funnelDownload,
  followUps: funnelFollowUps,
  firstReport({ vocabulary, range }) {
    const names = activeEvents(vocabulary).map(({ name }) => name);
    const [first, second = first] = names;
    const steps = DEMO_FUNNEL.every((step) => names.includes(step)) ? DEMO_FUNNEL : [first, second];
    return { question: { kind: "funnel", steps: steps.map((event) => ({ event })) }, display: { range } };
  },
  nameOf: (query) => (query.order === "any" ? anyOrderLabel(query) : query.steps.map(selectorLabel).join(" → ")),
  isEmpty: ({ steps, query }) => steps[0][query.count] === 0,
};
