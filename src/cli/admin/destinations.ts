import { Argument, type Command } from "commander";
import type { ChangedDestination, ListedDestination, RemovedDestination } from "../../library/delivery/destinations.ts";
import type { Delivery } from "../../library/delivery/documents.ts";
import { DESTINATION_KINDS } from "../../library/delivery/inputs.ts";
import { FootfallError } from "../../model/errors.ts";
import { counted, foldCase, quoted, suggestion } from "../../model/text.ts";
import { type Call, type Common, withOperations } from "../client.ts";
import { action, callAndPrint, commonOf, noInput, printResult, usageError } from "../command.ts";
import { minuteOf, table } from "../table.ts";
import { readText } from "../text-input.ts";

type Kind = (typeof DESTINATION_KINDS)[number];

const ADDRESSES =
  "e-mail addresses, or a webhook's address; - reads it from stdin, which keeps it out of the shell's history";

export function addDestinationsCommands(program: Command): void {
  const destinations = program.command("destinations").description("say where alerts and digests can be sent");
  destinations
    .command("list", { isDefault: true })
    .description("list them, with how the last message went")
    .action(callAndPrint("destinations", noInput, renderList));
  destinations
    .command("add")
    .description("add e-mail addresses, a Slack-style webhook or a signed webhook")
    .argument("<name>", "what the team calls it")
    .addArgument(new Argument("<kind>").choices(DESTINATION_KINDS))
    .argument("<address...>", ADDRESSES)
    .action(async (name: string, kind: Kind, given: string[], _: unknown, command: Command) => {
      const common = commonOf(command);
      const fields = fieldsOf(kind, await readAddresses(given, common));
      const added = await withOperations(common, (call) => call("addDestination", { name, kind, ...fields }));
      printResult(common, added, () => renderChanged("Added", added));
    });
  destinations
    .command("set")
    .description("change one; what is left out stays")
    .argument("<name>")
    .argument("[address...]", ADDRESSES)
    .option("--rename <name>", "its new name")
    .option("--new-secret", "replace a signed webhook's secret")
    .action(
      async (name: string, given: string[], flags: { rename?: string; newSecret?: boolean }, command: Command) => {
        const common = commonOf(command);
        const addresses = await readAddresses(given, common);
        const changed = await withOperations(common, async (call) => {
          const { id, kind } = await destinationNamed(call, name);
          const fields = addresses.length > 0 && fieldsOf(kind, addresses);
          return call("setDestination", { id, name: flags.rename, newSecret: flags.newSecret, ...fields });
        });
        printResult(common, changed, () => renderChanged("Changed", changed));
      },
    );
  destinations
    .command("test <name>")
    .description("send a test message now; it fails if the message is not accepted")
    .action(
      action<[string]>(async (call, [name], common) => {
        const delivery = await call("testDestination", { id: (await destinationNamed(call, name)).id });
        printResult(common, delivery, () => renderSent([delivery]));
        refuseUnsent([delivery]);
      }),
    );
  destinations
    .command("remove <name>")
    .description("delete one, and cancel the messages that wait for it")
    .action(
      action<[string]>(async (call, [name], common) =>
        printResult(
          common,
          await call("removeDestination", { id: (await destinationNamed(call, name)).id }),
          renderRemoved,
        ),
      ),
    );
  destinations
    .command("history [name]")
    .description("list the messages that wait, and the latest that were sent or given up")
    .action(
      action<[string?]>(async (call, [name], common) => {
        const destinationId = name && (await destinationNamed(call, name)).id;
        printResult(common, await call("deliveries", { destinationId }), renderHistory);
      }),
    );
}

export async function destinationNamed(call: Call, name: string): Promise<ListedDestination> {
  return oneNamed(await call("destinations", {}), name, "destination");
}

/** By its name in any letter case, or by its id. */
export function oneNamed<Named extends { id: string; name: string }>(
  list: readonly Named[],
  name: string,
  kind: string,
): Named {
  const found = list.find((one) => one.id === name || foldCase(one.name) === foldCase(name));
  if (found) return found;
  const names = list.map((one) => one.name);
  throw new FootfallError("not_found", `There is no ${kind} ${quoted(name)}.${suggestion(name, names)}`, {
    kind: "missing",
  });
}

export function renderSent(deliveries: readonly Delivery[]): string[] {
  return deliveries.flatMap(({ status, destinationName, problem = "" }) =>
    status === "sent" ? `Sent to ${quoted(destinationName)}. ${problem}`.trim() : [],
  );
}

export function refuseUnsent(deliveries: readonly Delivery[]): void {
  const problems = deliveries.flatMap(({ status, destinationName, problem }) =>
    status === "sent" ? [] : `Not sent to ${quoted(destinationName)}. ${problem}`,
  );
  if (problems.length > 0) throw new FootfallError("not_sent", problems.join(" "), { kind: "fault" });
}

/** Called before the folder is opened, so that it is not locked while somebody types. */
async function readAddresses(given: string[], { terminal }: Common): Promise<string[]> {
  if (given.join() !== "-") return given;
  if (terminal.stdin.isTTY) terminal.say("Paste the address, then press Enter and Ctrl-D.");
  return (await readText(terminal, { file: "-", what: "the address" })).trim().split(/\s+/);
}

function fieldsOf(kind: Kind, addresses: string[]): { to: string[] } | { url: string } {
  if (kind === "email") return { to: addresses.flatMap((list) => list.split(",")).filter(Boolean) };
  if (addresses.length > 1) throw usageError("A webhook has one address.");
  return { url: addresses[0] };
}

function renderChanged(verb: string, { name, secret, warning }: ChangedDestination): string[] {
  return [
    `${verb} ${quoted(name)}. To try it: footfall destinations test ${quoted(name)}`,
    ...(secret ? ["Copy its signing secret now, as it is not shown again.", `  ${secret}`] : []),
    ...(warning ? [warning] : []),
  ];
}

function renderRemoved({ name, usedBy, cancelled }: RemovedDestination): string[] {
  return [
    `Deleted ${quoted(name)}${cancelled > 0 ? `, and cancelled ${counted(cancelled, "message")}` : ""}.`,
    ...usedBy.map((use) => `The ${use.kind} ${quoted(use.name)} no longer sends to it.`),
  ];
}

function renderList(destinations: readonly ListedDestination[]): string[] {
  if (destinations.length === 0) return ["There are no destinations."];
  const rows = destinations.map(({ name, kind, to = [], usedBy, last, warning }) => [
    ...[name, kind, to.join(", "), String(usedBy.length)],
    warning ?? [last?.status, last?.problem].filter(Boolean).join(": "),
  ]);
  return table([["name", "kind", "to", "uses", "last message"], ...rows], "lllrl");
}

function renderHistory(deliveries: readonly Delivery[]): string[] {
  if (deliveries.length === 0) return ["Nothing has been sent."];
  const rows = deliveries.map(({ queuedAt, destinationName, title, status, tries, nextTryAt, problem = "" }) => [
    ...[minuteOf(queuedAt), destinationName, title],
    ...[nextTryAt ? `waiting until ${minuteOf(nextTryAt)}` : status, String(tries), problem],
  ]);
  return table([["queued (UTC)", "to", "message", "status", "tries", "problem"], ...rows], "llllrl");
}
