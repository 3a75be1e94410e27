import { counted } from "../../../../src/model/text.ts";
import type { FrequencyAnswer } from "../../../../src/query/kinds/frequency/present.ts";
import type { FrequencyQuery } from "../../../../src/query/kinds/frequency/schema.ts";

/** A tail is cut where this share of the people is in view, but within these numbers of bars. */
const SHARE_IN_VIEW = 0.99;
const BARS = { least: 10, most: 31 };

export interface Bar {
  readonly times: number;
  readonly orMore: boolean;
  readonly tick: string;
  /** "3 days", or "10 or more days". */
  readonly title: string;
}

export function unitOf({ per }: FrequencyQuery): string {
  return per === "event" ? "time" : per;
}

/** The same bars for all of these answers, with none left out between 1 and the last. */
export function barsOf(answers: readonly FrequencyAnswer[]): Bar[] {
  const unit = unitOf(answers[0].query);
  const most = Math.max(1, ...answers.map(({ counts }) => counts.at(-1)?.times ?? 0));
  const inView = Math.max(...answers.map((answer) => timesAt(answer, SHARE_IN_VIEW) ?? 0));
  const length = Math.min(most, BARS.most, Math.max(BARS.least, inView + 1));
  return Array.from({ length }, (_, i) => {
    const times = i + 1;
    const orMore = times === length && most > length;
    const [tick, title] = orMore ? [`${times}+`, `${times} or more ${unit}s`] : [`${times}`, counted(times, unit)];
    return { times, orMore, tick, title };
  });
}

export function peopleIn({ counts }: FrequencyAnswer, { times, orMore }: Bar): number {
  return counts.reduce(
    (sum, one) => (one.times === times || (orMore && one.times > times) ? sum + one.people : sum),
    0,
  );
}

/** The fewest times that this share of the people do not exceed. */
function timesAt({ counts, people }: FrequencyAnswer, share: number): number | undefined {
  let seen = 0;
  return counts.find((one) => {
    seen += one.people;
    return seen >= share * people;
  })?.times;
}

export function meanOf({ counts, people }: FrequencyAnswer): number | null {
  return people === 0 ? null : counts.reduce((sum, one) => sum + one.times * one.people, 0) / people;
}
