import { createWriteStream } from "node:fs";
import { chmod } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { replaceFile } from "../../store/disk/files.ts";
import type { PropertyValue } from "../../store/erasure/erased-ids.ts";
import { describeCounts } from "../../store/erasure/results.ts";
import { action, printResult, refuseNewFolder, usageError } from "../command.ts";
import { parseWhere } from "./erase.ts";

interface Options {
  readonly user?: string[];
  readonly anonymous?: string[];
  readonly where?: PropertyValue;
  readonly out: string;
  readonly yes?: boolean;
}

export function addExportPersonCommand(program: Command): void {
  program
    .command("export-person")
    .description("write everything that is held about a person to a JSON file, for an access request")
    .option("--user <ids...>", "their user ids")
    .option("--anonymous <ids...>", "their anonymous ids")
    .option("--where <property=value>", "instead of ids: the one who has had this person property", parseWhere)
    .requiredOption("--out <file>", "the file to write")
    .option("--yes", "go ahead even if users are joined to them whom you did not name")
    .hook("preAction", refuseNewFolder)
    .action(
      action<[], Options>(async (call, _, options) => {
        const { user, anonymous, where, out, yes } = options;
        if (Boolean(user ?? anonymous) === Boolean(where))
          throw usageError("Say whom to export: either --user ID and --anonymous ID, or --where PROPERTY=VALUE.");
        const summary = await replaceFile(out, [], async (draft) => {
          await chmod(draft, 0o600);
          const exported = await call("exportPerson", { userIds: user, anonymousIds: anonymous, where, confirm: yes });
          await pipeline(exported.body, createWriteStream(draft));
          return exported.summary;
        });
        printResult(options, summary, () => [`Wrote ${describeCounts(summary)} to ${out}.`]);
        options.terminal.warn(summary.warnings ?? []);
      }),
    );
}
