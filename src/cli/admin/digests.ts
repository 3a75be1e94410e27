import { type Command, Option } from "commander";
import type { ListedDestination } from "../../library/delivery/destinations.ts";
import type { Digest } from "../../library/digests/digests.ts";
import type { Message } from "../../model/message.ts";
import { quoted } from "../../model/text.ts";
import { digestPeriodSchema, type Schedule, WEEKDAYS } from "../../query/digest-schedule.ts";
import type { Call } from "../client.ts";
import { action, printResult } from "../command.ts";
import { parseCount } from "../shorthand.ts";
import { minuteOf, table } from "../table.ts";
import { oneNamed, refuseUnsent, renderSent } from "./destinations.ts";

interface Flags extends Partial<Schedule> {
  readonly to?: string[];
}

const everyOption = (help: string): Option =>
  new Option("--every <period>", help).choices(digestPeriodSchema.unwrap().options);
const toOption = (help: string): Option =>
  new Option("--to <destination>", `${help}; repeat it for more`).argParser((name: string, earlier: string[] = []) => [
    ...earlier,
    name,
  ]);

export function addDigestsCommands(program: Command): void {
  const digests = program.command("digests").description("send a board's numbers on a schedule");
  digests
    .command("list", { isDefault: true })
    .description("list them, with when each is next sent")
    .action(
      action(async (call, _, common) => {
        const [list, destinations] = [await call("digests", {}), await call("destinations", {})];
        printResult(common, list, () => renderList(list, destinations));
      }),
    );
  digests
    .command("set <board>")
    .description("give a board a digest, or replace the one that it has; a running server sends it")
    .addOption(toOption("a destination's name").makeOptionMandatory())
    .addOption(everyOption("how often (default: week)"))
    .option("--at <time>", "the time of day, in the project's zone (default: 09:00)")
    .addOption(new Option("--weekday <day>", "for a weekly digest (default: the first of the week)").choices(WEEKDAYS))
    .option("--day <n>", "for a monthly digest, from 1 to 28 (default: 1)", parseCount)
    .action(
      action<[string], Flags>(async (call, [board], flags) => {
        const { every, at, weekday, day, to = [] } = flags;
        const request = { boardId: await boardIdOf(call, board), destinationIds: await destinationIdsOf(call, to) };
        printResult(flags, await call("setDigest", { ...request, schedule: { every, at, weekday, day } }), (digest) => [
          `${digest.when}, a digest of ${quoted(digest.boardName)} is sent. The next is at ${minuteOf(digest.nextAt ?? "")} UTC.`,
        ]);
      }),
    );
  digests
    .command("preview <board>")
    .description("print what its digest would say now")
    .addOption(everyOption("the period to cover (default: that of its digest, or week)"))
    .action(
      action<[string], Flags>(async (call, [board], flags) => {
        const boardId = await boardIdOf(call, board);
        const every = flags.every ?? (await call("digests", {})).find((one) => one.boardId === boardId)?.schedule.every;
        printResult(flags, await call("previewDigest", { boardId, every }), renderMessage);
      }),
    );
  digests
    .command("send <board>")
    .description("send its digest now; it fails if any message is not accepted")
    .addOption(toOption("a destination's name (default: those of its digest)"))
    .addOption(everyOption("the period to cover (default: that of its digest, or week)"))
    .action(
      action<[string], Flags>(async (call, [board], flags) => {
        const destinationIds = flags.to && (await destinationIdsOf(call, flags.to));
        const sent = await call("sendDigest", {
          boardId: await boardIdOf(call, board),
          every: flags.every,
          destinationIds,
        });
        printResult(flags, sent, renderSent);
        refuseUnsent(sent);
      }),
    );
  digests
    .command("remove <board>")
    .description("stop a board's digest")
    .action(
      action<[string]>(async (call, [board], common) =>
        printResult(common, await call("removeDigest", { boardId: await boardIdOf(call, board) }), ({ boardName }) => [
          `Stopped the digest of ${quoted(boardName)}.`,
        ]),
      ),
    );
}

async function boardIdOf(call: Call, name: string): Promise<string> {
  return oneNamed((await call("saved", {})).boards, name, "board").id;
}

async function destinationIdsOf(call: Call, names: readonly string[]): Promise<string[]> {
  const destinations = await call("destinations", {});
  return names.map((name) => oneNamed(destinations, name, "destination").id);
}

function renderList(digests: readonly Digest[], destinations: readonly ListedDestination[]): string[] {
  if (digests.length === 0) return ["There are no digests."];
  const rows = digests.map(({ boardName, when, destinationIds, nextAt }) => {
    const names = destinations.flatMap(({ id, name }) => (destinationIds.includes(id) ? name : []));
    return [boardName, when, names.join(", "), nextAt ? minuteOf(nextAt) : "never: it has no destination"];
  });
  return table([["board", "when", "to", "next (UTC)"], ...rows]);
}

function renderMessage({ title, lines, figures = [] }: Message): string[] {
  return [
    title,
    ...lines,
    "",
    ...table(
      figures.map(({ label, value = "", note = "" }) => [label, value, note]),
      "lrl",
    ),
  ];
}
