import { Argument, type Command } from "commander";
import type { DefinitionsChanged, Lookalikes } from "../../library/definitions.ts";
import type { Use } from "../../query/definition-uses.ts";
import { DEFINITION_KINDS, type DefinitionKind, type DefinitionsInput } from "../../query/definitions/schema.ts";
import { withOperations } from "../client.ts";
import { action, callAndPrint, commonOf, noInput, printResult } from "../command.ts";
import { readJson } from "../json-input.ts";
import { table } from "../table.ts";
import { type EncodingFlag, encodingOption } from "../text-input.ts";

export function addDefinitionsCommands(program: Command): void {
  const definitions = program
    .command("definitions")
    .description("merge and describe names, keep segments, and choose who is left out");
  definitions
    .command("export", { isDefault: true })
    .description("print them all as JSON")
    .action(action(async (call, _, { terminal }) => terminal.printJson((await call("definitions", {})).definitions)));
  definitions
    .command("apply")
    .description("replace them all with those in a JSON file")
    .argument("<file>", "the file, or - for stdin")
    .option("--dry-run", "only show what would change, and what uses that")
    .addOption(encodingOption())
    .action(async (file: string, { dryRun, encoding }: EncodingFlag & { dryRun?: boolean }, command: Command) => {
      const common = commonOf(command);
      const given = (await readJson(common.terminal, { file, encoding, what: "JSON definitions" })) as DefinitionsInput;
      await withOperations(common, async (call) => {
        const changed = await call("applyDefinitions", { definitions: given, dryRun });
        printResult(common, changed, (result) => renderChanges(result, dryRun));
        common.terminal.warn(changed.warnings);
      });
    });
  definitions
    .command("uses")
    .description("list the definitions, saved questions and experiments that use a name")
    .addArgument(new Argument("<kind>", "what it is the name of").choices(Object.keys(DEFINITION_KINDS)))
    .argument("<name>")
    .action(
      callAndPrint(
        "definitionUses",
        ([kind, name]: [DefinitionKind, string]) => ({ kind, name }),
        (uses) => (uses.length === 0 ? ["Nothing uses it."] : uses.map(useLabel)),
      ),
    );
  definitions
    .command("lookalikes")
    .description("list the names that may be spellings of one thing")
    .action(callAndPrint("lookalikes", noInput, renderLookalikes));
}

function useLabel({ kind, name }: Use): string {
  return kind === "leaveOut" ? kind : `${kind === "question" ? "saved question" : kind} ${name}`;
}

function renderChanges({ changes }: DefinitionsChanged, isDryRun: boolean | undefined): string[] {
  if (changes.length === 0) return ["The definitions are the same as before."];
  const rows = changes.map((one) => [one.change, useLabel(one), one.usedBy.map(useLabel).join(", ")]);
  return [
    ...table([["change", "definition", "used by"], ...rows], "lll"),
    ...(isDryRun ? ["", "Nothing was changed."] : []),
  ];
}

function renderLookalikes({ events, properties }: Lookalikes): string[] {
  const lines = (what: string, groups: Lookalikes["events"]): string[] =>
    groups.map((names) => `${what}: ${names.map((name) => JSON.stringify(name)).join(", ")}`);
  const all = [...lines("events", events), ...lines("properties", properties)];
  return all.length === 0 ? ["No names look like one another."] : all;
}
