import type { Command } from "commander";
import type { DeleteRequest, EmptiedTrash } from "../../library/deletions.ts";
import { TRASH_DAYS } from "../../model/limits.ts";
import { counted } from "../../model/text.ts";
import type { DeletionReport } from "../../store/admin/delete-events.ts";
import { describeRestored } from "../../store/imports/describe.ts";
import type { DeletionRecord } from "../../store/trash/deletion-log.ts";
import { describeSelection, describeTrash } from "../../store/trash/describe.ts";
import { action, type Consent, callAndPrint, noInput, printResult, refuseNewFolder } from "../command.ts";
import { each, parseCount } from "../shorthand.ts";
import { minuteOf, number, table } from "../table.ts";
import type { Terminal } from "../terminal.ts";
import { type EncodingFlag, encodingOption, readText } from "../text-input.ts";

type DeleteFlags = Omit<DeleteRequest, "names" | "confirm"> &
  EncodingFlag & { name?: string[]; namesFrom?: string; yes?: boolean };

export function addDeletionCommands(program: Command): void {
  program
    .command("delete")
    .description(`delete events by name, source and time; they can be brought back for ${TRASH_DAYS} days`)
    .option("--name <name>", "events with this name; give it again for more names", each(String))
    .option("--names-from <file>", "events with any name in this file, one a line (-: stdin)")
    .addOption(encodingOption())
    .option("--prefix <text>", "events whose name starts with this")
    .option("--max-events <n>", "only names that have at most this many events in all", parseCount)
    .option("--new-since <time>", "only names whose first event is on or after this date or instant")
    .option("--source <name>", "only events from this source")
    .option("--from <time>", "the first date, in the project's time zone, or the first instant")
    .option("--to <time>", "the last date, or the instant before which to stop")
    .option("--yes", "delete them (default: only show what would go)")
    .option("--dry-run", "only show what would go, even with --yes")
    .hook("preAction", refuseNewFolder)
    .action(
      action<[], DeleteFlags>(async (call, _, options) => {
        const { terminal, name, namesFrom, prefix, maxEvents, newSince, source, from, to, yes, dryRun } = options;
        const names =
          namesFrom === undefined ? name : [...(name ?? []), ...(await readNames(terminal, namesFrom, options))];
        const selection = { names, prefix, maxEvents, newSince, source, from, to };
        const report = await call("deleteEvents", { ...selection, confirm: yes, dryRun });
        printResult(options, report, renderReport);
        terminal.warn(report.warnings);
      }),
    );

  const deletions = program.command("deletions").description("list the deletions, undo one, or empty the trash");
  deletions
    .command("list", { isDefault: true })
    .description("list the deletions, and what backfills have put in the trash")
    .action(callAndPrint("deletions", noInput, renderDeletions));
  deletions
    .command("undo")
    .description("bring back the events that a deletion took")
    .argument("<id>", "its number in the list", parseCount)
    .option("--dry-run", "say what would come back, and change nothing")
    .action(
      action<[number], Consent>(async (call, [id], options) =>
        printResult(options, await call("undoDeletion", { id, dryRun: options.dryRun }), ({ restored, dryRun }) => [
          dryRun ? `Dry run: would undo deletion ${id}. Nothing was changed.` : `Undid deletion ${id}.`,
          ...describeRestored(restored, !dryRun),
        ]),
      ),
    );
  deletions
    .command("empty")
    .description("remove what is in the trash for good")
    .argument("[id]", "only what this deletion took", parseCount)
    .option("--yes", "remove it (default: only show what would go)")
    .action(callAndPrint("emptyTrash", ([id]: [number?], { yes }: Consent) => ({ id, confirm: yes }), renderEmptied));
}

async function readNames(terminal: Terminal, file: string, { encoding }: EncodingFlag): Promise<string[]> {
  const content = await readText(terminal, { file, encoding, what: "the names" });
  return content.split(/\r?\n/).filter((line) => line !== "");
}

function renderReport(report: DeletionReport): string[] {
  const { id, events, ofEvents, nameCount, names, sources, first, last, keptUntil } = report;
  const undo = `Until ${keptUntil && minuteOf(keptUntil)} UTC, "footfall deletions undo ${id}" brings them back.`;
  if (first === null || last === null)
    return id === null ? ["No event matches. Nothing was deleted."] : ["Deleted only repeats of other events.", undo];
  const total = `${number(events)} of the project's ${counted(ofEvents, "event")}`;
  return [
    `${id === null ? "Would delete" : "Deleted"} ${total}, from ${minuteOf(first)} to ${minuteOf(last)} UTC.`,
    "",
    ...table([["name", "events"], ...names.map((row) => [row.name, number(row.events)])], "lr"),
    ...(nameCount > names.length ? [`and ${counted(nameCount - names.length, "more name")}`] : []),
    "",
    ...table([["source", "events"], ...sources.map((row) => [row.source, number(row.events)])], "lr"),
    "",
    id === null ? "Nothing was deleted. Pass --yes to delete these events." : undo,
  ];
}

function renderDeletions(deletions: readonly DeletionRecord[]): string[] {
  if (deletions.length === 0) return ["Nothing has been deleted."];
  const rows = deletions.map((deletion) => [
    String(deletion.id),
    minuteOf(deletion.deletedAt),
    number(deletion.events),
    deletion.keptUntil ? minuteOf(deletion.keptUntil) : deletion.state === "undone" ? "undone" : "gone for good",
    describeSelection(deletion),
  ]);
  return table([["id", "when (UTC)", "events", "kept until", "what"], ...rows], "rlrl");
}

function renderEmptied({ dryRun, deletions }: EmptiedTrash): string[] {
  if (deletions.length === 0) return ["There is nothing to remove from the trash."];
  const taken = describeTrash(deletions);
  if (!dryRun) return [`Removed ${taken} for good.`];
  return [...renderDeletions(deletions), "", `Nothing was removed. Pass --yes to remove these ${taken} for good.`];
}
