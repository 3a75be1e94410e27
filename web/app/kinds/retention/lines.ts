import { addDays } from "../../../../src/model/calendar.ts";
import { addMonths } from "../../../../src/query/date-ranges.ts";
import type { Cohort, RetentionAnswer } from "../../../../src/query/kinds/retention/present.ts";
import type { PeopleBehind } from "../../answers/people-sheet.tsx";
import { peopleOf, type Slice, sameSliceIn, slicesOf, wholesOf } from "../../answers/slices.ts";
import type { Shown } from "../../answers/view.ts";
import type { Counted } from "../../api/units.ts";
import type { SeriesColour } from "../../charts/marks.tsx";
import { bucketTicks, formatBucket, formatDate, formatDates } from "../../lib/dates.ts";
import { capitalised, joinWithDots, shareOf } from "../../lib/format.ts";

export type RetentionFields = Pick<RetentionAnswer, "cohorts" | "overall">;
type Query = RetentionAnswer["query"];

/** The share who returned, or the value so far for each person. */
type Reading = "share" | "value";

interface Cell {
  /** `null` where the period has not begun. */
  readonly value: number | null;
  /** Set while the period is unfinished: its last day. */
  readonly endsOn?: string;
  readonly peopleBehind: PeopleBehind;
}

/** A row of the heat map and a curve: one cohort, or all of a slice's together. */
export interface Line {
  readonly label: string;
  readonly colour: SeriesColour;
  /** Of a cohort: its first day. */
  readonly start?: string;
  readonly people: number;
  readonly peopleBehind: PeopleBehind;
  readonly cells: readonly Cell[];
  readonly isPrevious?: boolean;
}

export function columnName({ period }: Query, column: number): string {
  return `${capitalised(period)} ${column}`;
}

interface Lines {
  /** Everyone or each segment, and the period before if it is compared. */
  readonly everyone: Line[];
  readonly groups: Line[];
  /** Those whose cohorts can be shown. */
  readonly slices: Slice<RetentionFields>[];
  /** The slice that the `cohorts` are of. */
  readonly slice: Slice<RetentionFields>;
  readonly cohorts: Line[];
}

export function linesOf(
  { answers: [answer, previous], chart, display }: Shown<RetentionAnswer>,
  counted: Counted,
): Lines {
  const reading: Reading = chart === "value" ? "value" : "share";
  const wholes = wholesOf<RetentionFields>(answer);
  const groups = answer.groups ? slicesOf<RetentionFields>(answer) : [];
  const slices = [...wholes, ...groups];
  const slice = slices.find(({ group }) => JSON.stringify(group) === JSON.stringify(display.group)) ?? wholes[0];
  const withBefore = (whole: Slice<RetentionFields>): Line[] => {
    const line = { ...overallLine(answer, whole, reading), label: whole.label || counted.everyone };
    const same = previous && sameSliceIn<RetentionFields>(previous, whole);
    if (!previous || !same) return [line];
    const label = whole.label ? `${whole.label}, before` : "The period before";
    return [line, { ...overallLine(previous, same, reading), label, isPrevious: true }];
  };
  return {
    everyone: wholes.flatMap(withBefore),
    slices,
    groups: groups.map((group) => overallLine(answer, group, reading)),
    slice,
    cohorts: cohortLines(answer, slice, reading),
  };
}

/** A sum that overflowed leaves a gap. */
function finiteOrNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

/** The cohorts that have anyone in them. */
function cohortLines({ query }: RetentionAnswer, slice: Slice<RetentionFields>, reading: Reading): Line[] {
  const cohorts = slice.fields.cohorts.filter(({ people }) => people > 0);
  const ticks = bucketTicks(
    cohorts.map(({ start }) => start),
    query.period,
  );
  const lineOf = (cohort: Cohort, i: number): Line => {
    const { start, people, returned, values = [], complete } = cohort;
    const label = formatBucket(start, query.period);
    const question = { ...peopleOf(query, slice), cohort: start };
    // On a rolling clock, the early people of a cohort are a period ahead of its late ones.
    const begun = complete + (query.clock === "rolling" ? 2 : 1);
    let sum = 0;
    const cells = returned.map((count, column): Cell => {
      sum += values[column] ?? Number.NaN;
      return {
        value: column >= begun && count === 0 ? null : finiteOrNull((reading === "share" ? count : sum) / people),
        endsOn: column < complete ? undefined : formatDate(lastDayOf(query, start, column)),
        peopleBehind: {
          title: joinWithDots(
            `Returned in ${columnName(query, column).toLowerCase()}`,
            slice.label,
            `cohort of ${label}`,
          ),
          question: { ...question, period: column },
        },
      };
    });
    return {
      label: ticks[i],
      start,
      colour: i + 1,
      people,
      cells,
      peopleBehind: { title: joinWithDots(`Cohort of ${label}`, slice.label), question },
    };
  };
  return cohorts.map(lineOf);
}

/** Each column is pooled over the cohorts that have finished it. */
function overallLine({ query }: RetentionAnswer, slice: Slice<RetentionFields>, reading: Reading): Line {
  const { cohorts, overall } = slice.fields;
  const total = (some: readonly Cohort[], pick: (cohort: Cohort) => number): number =>
    some.reduce((sum, cohort) => sum + pick(cohort), 0);
  let sum = 0;
  const cells = overall.map((share, column): Cell => {
    const finished = cohorts.filter(({ complete }) => column < complete);
    sum +=
      shareOf(
        total(finished, ({ values = [] }) => values[column] ?? Number.NaN),
        total(finished, ({ people }) => people),
      ) ?? 0;
    const next = finished.length === 0 ? undefined : cohorts[finished.length];
    const to = next ? addDays(next.start, -1) : query.to;
    return {
      value: share === null || reading === "share" ? share : finiteOrNull(sum),
      peopleBehind: {
        title: joinWithDots(
          `Returned in ${columnName(query, column).toLowerCase()}`,
          slice.label,
          `cohorts of ${formatDates(query.from, to)}`,
        ),
        question: { ...peopleOf(query, slice), period: column, complete: true },
      },
    };
  });
  return {
    label: slice.label,
    colour: slice.colour,
    people: total(cohorts, ({ people }) => people),
    cells,
    peopleBehind: {
      title: joinWithDots(`Cohorts of ${formatDates(query.from, query.to)}`, slice.label),
      question: peopleOf(query, slice),
    },
  };
}

function lastDayOf({ period, clock }: Query, start: string, column: number): string {
  const days = { day: 1, week: 7, month: 30 }[period];
  const after = (periods: number): string =>
    period === "month" ? addMonths(start, periods) : addDays(start, days * periods);
  return addDays(clock === "rolling" ? addDays(after(1), days * (column + 1)) : after(column + 1), -1);
}
