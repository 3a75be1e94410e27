import { type Filter, SESSION, type SelectorQuery } from "../../query/expr/schema.ts";
import { rewriteNodes } from "../../query/expr/walk.ts";
import { withOpenGroups } from "../../query/personal.ts";
import { type Display, type Report, reportSchema } from "../../query/report.ts";
import { HIDDEN, withDrawnSeries } from "./drawn-groups.ts";
import type { CardAnswer, PublicCard } from "./protocol.ts";

// An answer holds more than its chart shows. These take out the names and the filters that a visitor would not see.

/** A warning's own words may quote a filter, or suggest stored names. */
const WARNINGS = new Map([
  ["filter_empties_selector", "A filter does not fit some of this question's events, so they count as nothing."],
  ["selector_lacks_property", "Some of this question's events lack a property that it needs."],
  ["unknown_event", "This question names an event that has never been received."],
  ["unknown_property", "This question names a property that has never been received."],
  ["mixed_currencies", "Amounts in several currencies are counted as one."],
  ["rolling_total", "A total is less than one of its days, since each day also covers the days before it."],
  ["history_cut", "History is cut: this answer looks back to events that have expired."],
  ["overflow", "Some values are too large to work with, and are left empty."],
]);

/** Of the period before, only cut history is mentioned, as in the dashboard. */
export function publicWarnings(answers: readonly CardAnswer[], periods: number): string[] {
  const codes = new Set(
    answers.flatMap(({ warnings }, i) =>
      warnings.map(({ code }) => code).filter((code) => i % periods === 0 || code === "history_cut"),
    ),
  );
  const other = "This answer has a warning, which the board's team can read.";
  return [...new Set([...codes].map((code) => WARNINGS.get(code) ?? other))];
}

/** `answers` are in the order of `PublicCard`'s. `periods` is 2 where the period before is compared, and else 1. */
export function redactCard(
  answers: readonly CardAnswer[],
  display: Display,
  periods: number,
): Pick<PublicCard, "answers" | "display"> {
  const drawn = withDrawnSeries(answers, display, periods);
  const published = drawn.answers.map((answer, i, all) =>
    redactAnswer(i % periods ? beside(all[i - 1], answer) : answer),
  );
  const keys = published.flatMap((answer) => ("groups" in answer && answer.groups?.flatMap(({ key }) => key)) || []);
  const { compare, chart, column, allColumns, group, formats, segments } = withOpenGroups(display, keys);
  return {
    answers: published,
    display: { compare, chart, column, allColumns, group, formats, segments, series: drawn.series },
  };
}

export function redactAnswer({ query, leftOut: _, stats, ...numbers }: CardAnswer): CardAnswer {
  const { elapsedMs, engine } = stats;
  return { ...numbers, query: redactQuery(query), warnings: [], stats: { elapsedMs, engine } } as CardAnswer;
}

/** The fields whose selectors a chart's labels spell out. Every other selector is emptied. */
const LABELLED: Record<Report["question"]["kind"], readonly string[]> = {
  trend: ["metrics"],
  funnel: ["steps"],
  paths: ["start", "end"],
  retention: [],
  lifecycle: [],
  frequency: [],
  campaign: [],
};

function redactQuery(query: Report["question"]): Report["question"] {
  const schema = reportSchema.shape.question;
  const unfiltered = { ...query, filters: [], ...("exclude" in query && { exclude: [] }) };
  const emptied = (one: SelectorQuery): SelectorQuery => ({ ...one, event: undefined, filters: [] });
  const labelled = rewriteNodes(schema, unfiltered, {
    selector: (one) => (one.name === undefined ? one : { ...emptied(one), event: sessionsIn(one) }),
    filter: asInLabel,
  });
  // A breakdown's label spells out its `if`.
  const kept = [...LABELLED[query.kind], "breakdown", "by", "label"].filter((field) => field in labelled);
  const rest = rewriteNodes(schema, labelled, { selector: emptied });
  return { ...rest, ...Object.fromEntries(kept.map((field) => [field, Reflect.get(labelled, field)])) };
}

/** A chart writes the length of sessions as a duration. */
function sessionsIn({ event }: SelectorQuery): string | undefined {
  return event === SESSION ? event : undefined;
}

/** A label says only what kind of question an `among` holds. */
function asInLabel(filter: Filter): Filter {
  if (!("among" in filter)) return filter;
  const { kind, unit = filter.among.unit } = filter.among.of as { kind?: unknown; unit?: unknown };
  return { among: { of: { kind, ...(unit !== undefined && { unit: "key" }) } } };
}

/** The period before is asked with more groups, but only those of the later period are shown. */
function beside(later: CardAnswer, earlier: CardAnswer): CardAnswer {
  if ("nodes" in earlier && "nodes" in later) {
    const shown = new Set([null, ...later.nodes.map(({ label }) => label)]);
    // Their numbers stay, as a step's total of those who ended there needs them.
    const nodes = earlier.nodes.map((node) => (shown.has(node.label) ? node : { ...node, label: HIDDEN }));
    return { ...earlier, nodes, links: [] };
  }
  const field = "rows" in earlier ? "rows" : "groups";
  const groupsOf = (answer: CardAnswer): { key: unknown }[] | undefined => Reflect.get(answer, field);
  const shown = new Set(groupsOf(later)?.map(({ key }) => JSON.stringify(key)));
  return { ...earlier, [field]: groupsOf(earlier)?.filter(({ key }) => shown.has(JSON.stringify(key))) };
}
