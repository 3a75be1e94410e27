import { addDays, daysBetween } from "../../model/calendar.ts";
import { formatDate, formatDates } from "../../model/date-format.ts";
import { durationMs } from "../../model/duration.ts";
import { formatNumber, formatPercent, type Maybe } from "../../model/number-format.ts";
import type { Answer } from "../../query/ask.ts";
import type { Dates } from "../../query/date-ranges.ts";
import type { Nouns } from "../../query/definitions/units.ts";
import type { DigestPeriod } from "../../query/digest-schedule.ts";
import { CAMPAIGN_LABELS, type CampaignColumn, campaignColumns } from "../../query/kinds/campaign/schema.ts";
import type { Cohort } from "../../query/kinds/retention/present.ts";
import { drawnRows } from "../../query/kinds/trend/drawn-series.ts";
import { formatOf, formatterOf } from "../../query/kinds/trend/formats.ts";
import { formulaLabel, metricLabel, rolls } from "../../query/kinds/trend/schema.ts";
import type { Display, Report } from "../../query/report.ts";

// The few numbers that stand for a card in a digest. None is of one group, so no property's value leaves the server.

type Question = Report["question"];

export interface Headline {
  /** What the number is, in a few words. */
  readonly measure: string;
  readonly value: Maybe;
  readonly before: Maybe;
  /** Its change is then in points. */
  readonly isShare?: boolean;
  /** Default: as a percentage for a share, and otherwise as a plain number. */
  readonly format?: (value: Maybe) => string;
  readonly remark?: string;
  /** Set where it may be of an earlier period than the digest's. */
  readonly period?: Dates;
}

export interface HeadlineContext {
  readonly every: DigestPeriod;
  /** The digest's period, and the one before. */
  readonly periods: readonly [Dates, Dates];
  /** The same two, as they were this long ago. */
  periodsAgo(ms: number): readonly [Dates, Dates];
  readonly display: Display;
  readonly nouns: Nouns;
  ask<Asked extends Question>(question: Asked, dates: Dates): Promise<Answer<Asked>>;
}

type Headlines = {
  readonly [Kind in Question["kind"]]?: (
    question: Extract<Question, { kind: Kind }>,
    context: HeadlineContext,
  ) => Promise<Headline[]>;
};

const DAYS = { day: 1, week: 7, month: 31 };
const CAMPAIGN_SHARES: readonly CampaignColumn[] = ["openRate", "clickRate", "conversionRate", "roi"];

const shareOf = (part: number, whole: number): Maybe => (whole === 0 ? null : part / whole);
const sum = (numbers: readonly Maybe[]): number => numbers.reduce<number>((total, one) => total + (one ?? 0), 0);

/** Asks for both periods. `read` then takes the same number from each answer. */
async function inBoth<Asked extends Question>(
  question: Asked,
  { ask, periods }: HeadlineContext,
): Promise<{
  answer: Answer<Asked>;
  read(number: (answer: Answer<Asked>) => Maybe): Pick<Headline, "value" | "before">;
}> {
  const [answer, before] = [await ask(question, periods[0]), await ask(question, periods[1])];
  return { answer, read: (number) => ({ value: number(answer), before: number(before) }) };
}

const HEADLINES: Headlines = {
  async trend(question, context) {
    const { display, nouns } = context;
    const { read } = await inBoth({ ...question, interval: "day", breakdown: [] }, context);
    const rows = [
      ...question.metrics.map((one, index) => ({
        series: { of: "metric" as const, index },
        name: metricLabel(one, nouns),
      })),
      ...question.formulas.map((one, index) => ({
        series: { of: "formula" as const, index },
        name: formulaLabel(one),
      })),
    ];
    // A total takes no notice of rolling windows, so that of DAU / MAU would always be 100%.
    const rolling = rolls(question);
    return drawnRows(rows, display.series).map(({ series, name }) => {
      const chosen = formatOf(display.formats, series);
      const numbers = read((answer) => {
        const { values, total } = (series.of === "metric" ? answer.metrics : answer.formulas)[series.index];
        return rolling ? values.at(-1) : total;
      });
      const shown = { format: formatterOf(chosen).value, isShare: chosen?.format === "percent" };
      return { measure: name, ...numbers, ...shown, remark: rolling ? "on the last day" : undefined };
    });
  },

  /** Where windows are still open, the period before would look better. So this takes the latest whose windows have closed. */
  async funnel(question, context) {
    const last = question.steps.length - 1;
    const periods = last === 0 ? context.periods : context.periodsAgo(durationMs(question.window));
    const { answer, read } = await inBoth({ ...question, interval: undefined, breakdown: [] }, { ...context, periods });
    const reached = ({ steps }: typeof answer, step: number): number => steps[step][question.count] ?? 0;
    const counted = question.count === "entries" ? "entries" : context.nouns.plural;
    if (last === 0) return [{ measure: counted, ...read((one) => reached(one, 0)) }];
    const [{ from, to }] = periods;
    const when = to === context.periods[0].to ? "" : `, from ${formatDates(from, to)}`;
    const remark = `${formatNumber(reached(answer, last))} of ${formatNumber(reached(answer, 0))}${when}`;
    const numbers = read((one) => shareOf(reached(one, last), reached(one, 0)));
    return [{ measure: "conversion", ...numbers, isShare: true, remark, period: periods[0] }];
  },

  /** The period's own cohorts have had no time to come back, so this takes the latest that have. */
  async retention(question, { ask, every, periods: [{ from, to }, before] }) {
    const { period } = question;
    const dates = { from: addDays(before.from, -4 * DAYS[period]), to };
    // With `onOrAfter`, older cohorts would always look better.
    const { cohorts } = await ask({ ...question, periods: 2, mode: "on", breakdown: [] }, dates);
    const finished = cohorts.filter(({ start, complete }) => complete === 2 && start >= dates.from);
    const count = every === period ? 1 : Math.max(1, Math.floor((daysBetween(from, to) + 1) / DAYS[period]));
    const [latest, earlier] = [finished.slice(-count), finished.slice(-2 * count, -count)];
    const rate = (some: readonly Cohort[]): Maybe =>
      shareOf(sum(some.map(({ returned }) => returned[1])), sum(some.map(({ people }) => people)));
    const remark = latest[0] && `${count > 1 ? `${count} cohorts from` : "cohort of"} ${formatDate(latest[0].start)}`;
    return [{ measure: `back the next ${period}`, value: rate(latest), before: rate(earlier), isShare: true, remark }];
  },

  async lifecycle(question, context) {
    const { read } = await inBoth({ ...question, interval: context.every }, context);
    const { plural } = context.nouns;
    return [
      { measure: `active ${plural}`, ...read((one) => sum([one.new[0], one.returning[0], one.resurrected[0]])) },
      { measure: `new ${plural}`, ...read((one) => one.new[0]) },
    ];
  },

  async frequency(question, context) {
    const { read } = await inBoth(question, context);
    const { per } = question;
    // Everyone who was active in a day was active on exactly one day.
    if (per !== "event" && DAYS[per] >= DAYS[context.every])
      return [{ measure: `active ${context.nouns.plural}`, ...read(({ people }) => people) }];
    const mean = read(({ counts, people }) => shareOf(sum(counts.map((one) => one.times * one.people)), people));
    return [{ measure: `${per === "event" ? "events" : `active ${per}s`} per ${context.nouns.singular}`, ...mean }];
  },

  async paths(question, context) {
    const { read } = await inBoth(question, context);
    const people = read(({ nodes }) => sum(nodes.map(({ step, people }) => (step === 0 ? people : 0))));
    return [{ measure: `${context.nouns.plural} on these paths`, ...people }];
  },

  async campaign(question, context) {
    const { read } = await inBoth({ ...question, interval: undefined }, context);
    const columns = campaignColumns(question);
    const wanted = [context.display.column, question.sort].find((one) => one && columns.includes(one));
    const column = wanted ?? columns[0];
    const measure = column === "roi" ? CAMPAIGN_LABELS.roi : CAMPAIGN_LABELS[column].toLowerCase();
    return [{ measure, ...read(({ total }) => total[column]), isShare: CAMPAIGN_SHARES.includes(column) }];
  },
};

/** A kind with no entry has no number that belongs to a period. */
export function headlinesOf(question: Question, context: HeadlineContext): Promise<Headline[]> {
  return HEADLINES[question.kind]?.(question as never, context) ?? Promise.resolve([]);
}

export function formatHeadline({ format, isShare }: Headline, value: Maybe): string {
  return (format ?? (isShare ? formatPercent : formatNumber))(value);
}
