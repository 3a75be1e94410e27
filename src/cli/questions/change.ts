import { type Command, InvalidArgumentError } from "commander";
import type { Nouns } from "../../query/definitions/units.ts";
import type { ChangeAnswer } from "../../query/kinds/change/result.ts";
import { changeSchema } from "../../query/kinds/change/schema.ts";
import { figureText, valueLabel } from "../../query/kinds/change/summary.ts";
import { action } from "../command.ts";
import { parseProperties, parseProperty } from "../expressions.ts";
import { each, parseStep, parseTrendMetric } from "../shorthand.ts";
import { number, table } from "../table.ts";
import { heading } from "./heading.ts";
import { askAndPrint, type QuestionOptions, withQuestionOptions } from "./options.ts";

export function addChangeCommand(program: Command): void {
  withQuestionOptions(program.command("change").description("find why a number or a funnel's conversion moved"))
    .argument("<events...>", "one event to measure, or the steps of a funnel", each(String))
    .option("--measure <measure>", "for one event: count, people, perPerson, sum or mean (default: count)")
    .option("--property <property>", "the property for sum and mean", parseProperty)
    .option("--window <duration>", "for a funnel: the time from the first step to the last (default: 14d)")
    .option("--against <from..to>", "the day or the dates to compare with (default: the period before)", parseDates)
    .option("--properties <properties>", "where to look (default: the most used with few values)", parseProperties)
    .action(
      action<[string[]], QuestionOptions>((call, [events], options) => {
        const { measure, property, window } = options;
        // A flag of the other kind is passed on, to be refused by name.
        const of =
          events.length === 1
            ? { kind: "trend", metrics: [{ measure, property, ...parseTrendMetric(events[0]) }], ...given({ window }) }
            : { kind: "funnel", steps: events.map(parseStep), ...given({ window, measure, property }) };
        return askAndPrint(call, changeSchema, { of }, options, render);
      }),
    );
}

function given(flags: object): object {
  return Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
}

function parseDates(text: string): { from: string; to: string } {
  const [from, to = from, ...more] = text.split("..");
  if (more.length > 0) throw new InvalidArgumentError("Expected a date, or two such as 2026-03-02..2026-03-08.");
  return { from, to };
}

function render({ query, summary, causes, periods }: ChangeAnswer, nouns: Nouns): string[] {
  const { of } = query;
  const signed = (amount = 0): string =>
    `${amount > 0 ? "+" : ""}${of.kind === "funnel" ? `${(100 * amount).toFixed(1)} pt` : number(amount)}`;
  const isSplit = causes.some(({ by }) => by);
  const rows = causes.map((cause) => [
    ...[valueLabel(cause), figureText(cause.before, of), figureText(cause.after, of), signed(cause.contribution)],
    ...(isSplit ? [signed(cause.mix), signed(cause.rate)] : []),
    cause.mirrors.map(valueLabel).join("; "),
  ]);
  const header = [
    ...[causes[0]?.significant ? "cause" : "closest, but may be chance", "before", "after", "contribution"],
    ...(isSplit ? ["mix", "rate"] : []),
    causes.some(({ mirrors }) => mirrors.length > 0) ? "the same as" : "",
  ];
  const title = `Change against ${periods.before.from} to ${periods.before.to}`;
  return [
    ...heading(title, { ...query, filters: of.filters }, nouns),
    summary,
    ...(rows.length > 0 ? ["", ...table([header, ...rows], isSplit ? "lrrrrrl" : "lrrrl")] : []),
  ];
}
