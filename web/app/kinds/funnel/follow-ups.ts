import { Lightbulb, SearchCheck } from "lucide-react";
import { questionPath } from "../../../../src/query/dashboard-paths.ts";
import type { EventTimes } from "../../../../src/query/date-ranges.ts";
import type { FunnelAnswer } from "../../../../src/query/kinds/funnel/present.ts";
import { sliceQuestion } from "../../answers/slice-filters.ts";
import { type Slice, wholeOf } from "../../answers/slices.ts";
import type { Answers, Shown } from "../../answers/view.ts";
import { WHY } from "../../charts/why.tsx";
import { type WhyPath, whyPathOf } from "../change/questions.ts";
import { driversOf } from "../drivers/questions.ts";
import type { FollowUp } from "../report-kind.ts";

/** For a slice's conversion to one step, counted from 0. */
export function funnelWhy(answer: Answers<FunnelAnswer>[0], slice: Slice<unknown>, step: number): WhyPath | undefined {
  const { query, filters } = sliceQuestion(answer, slice);
  const of = { ...query, breakdownBy: undefined };
  // In any order, any step can be the entry, and none can be cut off.
  if (query.order === "any")
    return step === query.steps.length - 1 ? whyPathOf({ ...of, filters: [...of.filters, ...filters] }) : undefined;
  const [entry, ...later] = query.steps.slice(0, step + 1);
  return whyPathOf({
    ...of,
    steps: [{ ...entry, filters: [...entry.filters, ...filters] }, ...later],
    exclude: query.exclude.filter(({ afterStep }) => afterStep <= step),
  });
}

export function funnelFollowUps({ answers: [answer, previous] }: Shown<FunnelAnswer>, data: EventTimes): FollowUp[] {
  const { query } = answer;
  const last = query.steps.length - 1;
  const why = funnelWhy(answer, wholeOf(answer), last);
  if (!why) return [];
  const [start, goal] = [query.steps[0], query.steps[last]];
  // A start that is also the goal would leave everyone out.
  const leaveOutEarly = JSON.stringify(start.event) !== JSON.stringify(goal.event);
  const drivers = driversOf(query, { start, goal, leaveOutEarly }, data);
  const against = previous && { from: previous.query.from, to: previous.query.to };
  return [
    { label: WHY, icon: SearchCheck, path: why({ against }) },
    { label: "What makes them convert?", icon: Lightbulb, path: questionPath(drivers) },
  ];
}
