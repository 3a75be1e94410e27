import type { Command } from "commander";
import { isRecord } from "../../model/values.ts";
import { type Answer, rowsOf } from "../../query/ask.ts";
import { withOperations } from "../client.ts";
import { commonOf, usageError } from "../command.ts";
import { readJson } from "../json-input.ts";
import { type EncodingFlag, encodingOption } from "../text-input.ts";
import { allPeople, sayNotes } from "./options.ts";

export function addQueryCommand(program: Command): void {
  program
    .command("query")
    .description("answer a question in JSON, or a list of them")
    .argument("[file]", "the question (default: from stdin)")
    .option("--csv", "print one answer as CSV; for people, all of them")
    .addOption(encodingOption())
    .action(async (file: string | undefined, { csv, encoding }: EncodingFlag & { csv?: boolean }, command: Command) => {
      const common = commonOf(command);
      const { terminal } = common;
      // Read first, so that the folder is not held while somebody types.
      const question = await readJson(terminal, { file: file ?? "-", encoding, what: "a JSON question" });
      if (csv && Array.isArray(question)) throw usageError("--csv takes one question, not a list.");
      await withOperations(common, async (call) => {
        if (!csv) return terminal.printJson(await call("query", question));
        const answer =
          isRecord(question) && question.kind === "people"
            ? await allPeople(call, question)
            : ((await call("query", question)) as Answer);
        terminal.printCsv(rowsOf(answer));
        sayNotes(terminal, answer);
      });
    });
}
