import type { Command } from "commander";
import { FootfallError } from "../../model/errors.ts";
import { counted, quoted } from "../../model/text.ts";
import { action, refuseNewFolder } from "../command.ts";
import { printResult, say } from "../output.ts";

export function addEraseCommand(program: Command): void {
  program
    .command("erase")
    .description("remove people for good: all their ids, events and properties, from every file and from the lake")
    .option("--user <ids...>", "user ids")
    .option("--anonymous <ids...>", "anonymous ids")
    .hook("preAction", refuseNewFolder)
    .action(
      action<[], { user?: string[]; anonymous?: string[] }>(async (call, _, options) => {
        if (!options.user && !options.anonymous)
          throw new FootfallError("usage", "Say whom to erase, with --user ID or --anonymous ID.");
        const erased = await call("erase", { userIds: options.user, anonymousIds: options.anonymous });
        printResult(options, erased, ({ ids, events, profileWrites, rejects }) => [
          `Erased ${counted(ids, "id")}, ${counted(events, "event")}, ${counted(profileWrites, "write")} of person properties and ${counted(rejects, "reject")}.`,
          "Backups and exports made before now still have them.",
        ]);
        for (const { kind, text } of erased.unknown) say(`Warning: nobody has the ${kind} id ${quoted(text)}.`);
      }),
    );
}
