import { SearchCheck } from "lucide-react";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { wholeOf } from "../../answers/slices.ts";
import type { Shown } from "../../answers/view.ts";
import { WHY } from "../../charts/why.tsx";
import type { FollowUp } from "../report-kind.ts";
import { trendRows } from "./rows.ts";
import { summaryOf } from "./summary.ts";

/** Asks about the number that stands for a whole trend of one metric. Any other asks from its chart's points. */
export function trendFollowUps({ answers, display }: Shown<TrendAnswer>): FollowUp[] {
  const [answer, previous] = answers;
  const [{ whyPath }, ...others] = trendRows(answers, [wholeOf(answer)], display.formats);
  if (!whyPath || others.length > 0) return [];
  const { position } = summaryOf(answer, previous, true);
  const against = previous && { from: previous.query.from, to: previous.query.to };
  const path = whyPath(position === undefined ? { against } : { bucket: answer.buckets[position] });
  return [{ label: WHY, icon: SearchCheck, path }];
}
