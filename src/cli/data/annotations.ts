import type { Command } from "commander";
import type { Annotation } from "../../model/annotation.ts";
import { quoted } from "../../model/text.ts";
import { callAndPrint, refuseNewFolder } from "../command.ts";
import { table } from "../table.ts";

export function addAnnotationsCommands(program: Command): void {
  const annotations = program.command("annotations").description("mark a date, such as a release's, on every chart");
  annotations
    .command("list", { isDefault: true })
    .description("list them, in order of time")
    .option("--from <date>", "the first day")
    .option("--to <date>", "the last day")
    .action(callAndPrint("annotations", (_, { from, to }: { from?: string; to?: string }) => ({ from, to }), render));
  annotations
    .command("add")
    .description("add one, unless the same is there already")
    .argument("<text>", "what happened")
    .option("--at <time>", "a date or an instant, in the project's time zone (default: now)")
    .hook("preAction", refuseNewFolder)
    .action(
      callAndPrint(
        "addAnnotation",
        ([text]: [string], { at }: { at?: string }) => ({ text, at }),
        (added) => [added.isRepeat ? `There is already ${describe(added)}.` : `Added ${describe(added)}.`],
      ),
    );
  annotations
    .command("remove")
    .description("delete one")
    .argument("<id>", "its id in the list")
    .action(
      callAndPrint(
        "removeAnnotation",
        ([id]: [string]) => ({ id }),
        (removed) => [`Deleted ${describe(removed)}.`],
      ),
    );
}

function describe({ text, at }: Annotation): string {
  return `${quoted(text)} at ${at}`;
}

function render(annotations: readonly Annotation[]): string[] {
  if (annotations.length === 0) return ["There are no annotations."];
  const rows = annotations.map(({ id, at, createdBy = "", text }) => [id, at, createdBy, text]);
  return table([["id", "at", "made by", "text"], ...rows], "llll");
}
