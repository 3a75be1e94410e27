import type { Command } from "commander";
import { selectorLabel } from "../../query/expr/labels.ts";
import type { SelectorQuery } from "../../query/expr/schema.ts";
import { labelText, type PathsAnswer } from "../../query/kinds/paths/present.ts";
import { pathsSchema } from "../../query/kinds/paths/schema.ts";
import { action } from "../command.ts";
import { parseProperty, parseSelector } from "../expressions.ts";
import { parseCount } from "../shorthand.ts";
import { bar, number, percent, table } from "../table.ts";
import { heading } from "./heading.ts";
import { askAndPrint, type QuestionOptions, withQuestionOptions } from "./options.ts";

export function addPathsCommand(program: Command): void {
  withQuestionOptions(program.command("paths").description("show what people do after an event, or before it"))
    .argument("<anchor>", "each person's path starts at their first such event", parseSelector)
    .option("--before", "follow each path back from the anchor")
    .option("--events <event>", "the events that are steps (default: any that is not passive)", parseSelector)
    .option("--label <property>", "call each step by this property (default: by its event)", parseProperty)
    .option("--steps <n>", "how many steps, with the anchor (default: 5)", parseCount)
    .option("--window <duration>", "how far from the anchor a path may reach (default: 1d)")
    .option("--repeats", "count neighbours with one label as several steps")
    .option("--until <event>", "stop each path at this event", parseSelector)
    .option("--limit <n>", "how many labels to show at each step (default: 8)", parseCount)
    .action(
      action<[SelectorQuery], QuestionOptions>((call, [anchor], options) =>
        askAndPrint(call, pathsSchema, { [options.before ? "end" : "start"]: anchor }, options, render),
      ),
    );
}

function render({ query, nodes }: PathsAnswer): string[] {
  const total = nodes.reduce((sum, { step, people }) => sum + (step === 0 ? people : 0), 0);
  const rows = nodes.map(({ step, label, people, ended }, i) => [
    step === nodes[i - 1]?.step ? "" : String(query.end ? -step : step),
    ...[labelText(label), number(people), percent(people, total), number(ended), bar(people, total)],
  ]);
  const title = query.end
    ? `Paths to ${selectorLabel(query.end)}`
    : `Paths from ${selectorLabel(query.start as SelectorQuery)}`;
  return [
    ...heading(title, query),
    ...table([["step", "label", "people", "share", query.end ? "began" : "ended"], ...rows], "rlrrrl"),
  ];
}
