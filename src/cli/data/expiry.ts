import type { Command } from "commander";
import type { ExpiryReport, ExpiryStatus } from "../../library/expiry.ts";
import { counted } from "../../model/text.ts";
import { describeDays, describeExpired } from "../../store/expiry/describe.ts";
import { action, type Consent, callAndPrint, noInput, printResult, refuseNewFolder } from "../command.ts";
import { parseCount } from "../shorthand.ts";
import { minuteOf, number } from "../table.ts";

export function addExpiryCommands(program: Command): void {
  const expiry = program
    .command("expiry")
    .description("keep events for a set time, and then remove them for good")
    .hook("preAction", refuseNewFolder);
  expiry
    .command("show", { isDefault: true })
    .description("show for how long events are kept")
    .action(callAndPrint("expiry", noInput, renderStatus));
  expiry
    .command("set")
    .description("keep the events of today and of so many days before it")
    .argument("<days>", "a whole number, such as 365", parseCount)
    .option("--yes", "needed to set or shorten the time (default: only show what would go)")
    .option("--dry-run", "only show what would go, even with --yes")
    .action(
      action<[number], Consent>(async (call, [days], options) => {
        const report = await call("setExpiry", { days, confirm: options.yes, dryRun: options.dryRun });
        printResult(options, report, renderReport);
        options.terminal.warn(report.warnings);
      }),
    );
  expiry
    .command("off")
    .description("keep events for ever; what has expired stays gone")
    .action(callAndPrint("setExpiry", () => ({ days: null }), renderReport));
}

function renderStatus({ days, keepsFrom, cutBefore, paused }: ExpiryStatus): string[] {
  return [
    `Events are kept ${describeDays(days)}${keepsFrom ? `: today, those from ${keepsFrom} on` : ""}.`,
    ...(cutBefore ? [`History is cut: events before ${cutBefore} have expired.`] : []),
    ...(paused ? [`${paused} If that date is right, run "footfall expiry set ${days}".`] : []),
  ];
}

function renderReport(report: ExpiryReport): string[] {
  const { dryRun, days, keepsFrom, events, ofEvents, first, last } = report;
  const kept = `Events ${dryRun ? "would be" : "are"} kept ${describeDays(days)}`;
  if (keepsFrom === null) return [`${kept}.`];
  const removes = dryRun ? "Would remove" : "Removed";
  const others = describeExpired({ ...report, events: 0 });
  return [
    `${kept}: today, those from ${keepsFrom} on.`,
    first && last
      ? `${removes} ${number(events)} of the project's ${counted(ofEvents, "event")} for good, from ${minuteOf(first)} to ${minuteOf(last)} UTC.`
      : "No stored event is older than that.",
    ...(others ? [`${removes} these too: ${others}.`] : []),
    ...(dryRun ? ["", "Nothing was changed. Pass --yes to go ahead."] : []),
  ];
}
