import type { Command } from "commander";
import { counted, quoted } from "../../model/text.ts";
import type { PropertyValue } from "../../store/erasure/erased-ids.ts";
import {
  adviceOnKind,
  describeCautions,
  describeCounts,
  describeErasedRecord,
  describeErasure,
  describePerson,
  describeSetAside,
  type Erased,
  type ErasurePreview,
} from "../../store/erasure/results.ts";
import type { Call, Common } from "../client.ts";
import { action, type Consent, canAsk, printResult, refuseNewFolder, usageError } from "../command.ts";
import { parseStoredProperty } from "../expressions.ts";

interface Options extends Consent {
  readonly user?: string[];
  readonly anonymous?: string[];
  readonly where?: PropertyValue;
  readonly record?: PropertyValue;
}

const LAST_QUESTION = ["Erase for good? This cannot be undone.", "Nothing was erased."] as const;

export const parseWhere = pairParser("--where", "PROPERTY=VALUE, such as email=ada@example.com");
const parseRecord = pairParser("--record", "PROPERTY=KEY, such as group_id=acme");

export function addEraseCommand(program: Command): void {
  program
    .command("erase")
    .description(
      "remove people for good, with all their ids, events and properties, or a record: from every file and from the lake",
    )
    .option("--user <ids...>", "user ids")
    .option("--anonymous <ids...>", "anonymous ids")
    .option("--where <property=value>", "instead of ids: whoever has had this person property", parseWhere)
    .option("--record <property=key>", "instead of people: the record that this value of a property names", parseRecord)
    .option("--dry-run", "show what would go, and change nothing")
    .option("--yes", "do not ask, and go ahead even if several users would go whom you did not name")
    .hook("preAction", refuseNewFolder)
    .action(
      action<[], Options>(async (call, _, options) => {
        const { terminal, user, anonymous, where, record, dryRun, yes } = options;
        if ([user ?? anonymous, where, record].filter(Boolean).length !== 1)
          throw usageError(
            "Say whom to erase: either --user ID and --anonymous ID, or --where PROPERTY=VALUE, or --record PROPERTY=KEY.",
          );
        if (record)
          return eraseRecord(call, { unit: parseStoredProperty(record.property).property, key: record.value }, options);
        const whom = { userIds: user, anonymousIds: anonymous, where };

        let confirm = yes;
        if (!yes && !dryRun && canAsk(options)) {
          const shown = await call("erase", { ...whom, dryRun: true });
          terminal.print(renderErased(shown));
          terminal.warn(warningsOf(shown));
          await terminal.confirm(...LAST_QUESTION);
          // The answer covers only what was shown. If more users join meanwhile, the erasure must be refused.
          confirm = shown.preview?.needsConfirmation;
        }
        const erased = await call("erase", { ...whom, dryRun, confirm });
        const advice = erased.preview?.needsConfirmation ? " To erase them, pass --yes instead of --dry-run." : "";
        printResult(options, erased, () => [
          ...renderErased(erased),
          ...(dryRun ? [`Nothing was erased.${advice}`] : []),
        ]);
        terminal.warn(warningsOf(erased));
      }),
    );
}

async function eraseRecord(
  call: Call,
  record: { unit: string; key: string },
  options: Options & Common,
): Promise<void> {
  const { terminal, dryRun, yes } = options;
  if (!yes && !dryRun && canAsk(options)) {
    terminal.print([describeErasedRecord(await call("eraseRecord", { ...record, dryRun: true }))]);
    await terminal.confirm(...LAST_QUESTION);
  }
  const erased = await call("eraseRecord", { ...record, dryRun });
  printResult(options, erased, () => [describeErasedRecord(erased), ...(dryRun ? ["Nothing was erased."] : [])]);
  terminal.warn(erased.warnings ?? []);
}

function pairParser(flag: string, form: string): (text: string, earlier: PropertyValue | undefined) => PropertyValue {
  return (text, earlier) => {
    // Otherwise only the last would count, and it could match more people than both together.
    if (earlier) throw usageError(`Give ${flag} only once.`);
    const [, property, value] = /^([^=]*[^=!<>~\s])\s*=\s*(.*\S)\s*$/s.exec(text) ?? [];
    if (value !== undefined) return { property, value };
    throw usageError(`${flag} takes ${form}, not ${quoted(text)}.`);
  };
}

export function renderErased(erased: Erased): string[] {
  const { preview, setAsideFiles } = erased;
  if (preview) return [describeErasure(erased, preview), ...peopleLines(preview), ...describeCautions(preview)];
  return [
    `Erased ${describeCounts(erased)}.`,
    ...(setAsideFiles ? [`Deleted ${describeSetAside(setAsideFiles)}.`] : []),
    `Earlier exports still have them. So do earlier backups${erased.warnings?.length ? "" : ", but a restore erases them again"}.`,
  ];
}

function warningsOf({ unknown, warnings = [] }: Erased): string[] {
  return [...unknown.map((id) => `nobody has the ${id.kind} id ${quoted(id.text)}.${adviceOnKind(id)}`), ...warnings];
}

function peopleLines({ people, peopleCount }: ErasurePreview): string[] {
  const rest = peopleCount - people.length;
  const lines = [
    ...people.map(describePerson),
    ...(rest > 0 ? [`and ${counted(rest, "more person", "more people")}`] : []),
  ];
  return lines.map((line) => `  ${line}`);
}
