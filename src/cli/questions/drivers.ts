import type { Command } from "commander";
import { counted } from "../../model/text.ts";
import type { Nouns } from "../../query/definitions/units.ts";
import { selectorLabel } from "../../query/expr/labels.ts";
import type { SelectorQuery } from "../../query/expr/schema.ts";
import type { Driver, DriversAnswer, Reach } from "../../query/kinds/drivers/result.ts";
import { driversSchema } from "../../query/kinds/drivers/schema.ts";
import { driverLabel, driverSentence, NO_PROOF } from "../../query/kinds/drivers/sentence.ts";
import { action } from "../command.ts";
import { parseProperties, parseSelector } from "../expressions.ts";
import { parseCount } from "../shorthand.ts";
import { number, percent, table } from "../table.ts";
import { heading } from "./heading.ts";
import { askAndPrint, type QuestionOptions, withQuestionOptions } from "./options.ts";

export function addDriversCommand(program: Command): void {
  withQuestionOptions(program.command("drivers").description("find what early behaviour goes with a later result"))
    .argument("<start>", "each person is followed from their first such event ever", parseSelector)
    .argument("<goal>", "the later result", parseSelector)
    .option("--observe <duration>", "how long their behaviour is watched (default: 7d)")
    .option("--window <duration>", "how long after the start the goal may come (default: 28d)")
    .option("--properties <properties>", "also try each value of these, as it was at the start", parseProperties)
    .option("--leave-out-early", "leave out those who already had the goal while they were watched")
    .option("--limit <n>", "how many drivers to show (default: 20)", parseCount)
    .action(
      action<[SelectorQuery, SelectorQuery], QuestionOptions>((call, [start, goal], options) =>
        askAndPrint(call, driversSchema, { start, goal }, options, render),
      ),
    );
}

function render(answer: DriversAnswer, nouns: Nouns): string[] {
  const { query, people, reached, pending, drivers } = answer;
  const open = pending > 0 ? ` The window is still open for ${number(pending)} more.` : "";
  const lines = [
    ...heading(`Drivers of ${selectorLabel(query.goal)} after ${selectorLabel(query.start)}`, query, nouns),
    `${number(reached)} of ${counted(people, nouns.singular, nouns.plural)} reached the goal after ${query.observe} and within ${query.window}.${open}`,
  ];
  if (drivers.length === 0) return lines;
  const leader = drivers.find(({ significant }) => significant);
  const header = ["driver", "with it", "", "without", "", "lift", "95% interval", "correlation", ""];
  return [
    ...lines,
    leader ? driverSentence(query, leader, nouns.plural) : "Nothing stands out from chance.",
    "",
    ...table([header, ...drivers.map(rowOf)], "lrrrrrrrl"),
    "",
    NO_PROOF,
  ];
}

function rowOf(driver: Driver): string[] {
  const { correlation, lift, interval, significant } = driver;
  const side = ({ people, reached }: Reach): string[] => [
    `${number(reached)} of ${number(people)}`,
    percent(reached, people),
  ];
  const ratio = (value: number | null): string => value?.toFixed(2) ?? "∞";
  return [
    ...[driverLabel(driver), ...side(driver.with), ...side(driver.without)],
    ...[ratio(lift), interval.map(ratio).join(" to "), correlation.toFixed(2), significant ? "significant" : ""],
  ];
}
