import { type Definition, type Entries, isMade } from "./rows.ts";

/**
 * The update that gives a name this definition. An alias can have no definition of its own, so a new one's is deleted,
 * and its aliases, and a description, type, `passive` or `personal` that the name lacks, move over. A definition that says nothing is deleted.
 */
export function defining(
  entries: Pick<Entries, "definitions">,
  name: string,
  definition: Definition,
): Record<string, Definition | null> {
  const { aliases: given = [], ...own } = definition;
  // A named event or a computed property would be lost, so it stays, and the server refuses the alias.
  const absorbed = given.filter(
    (alias) => entries.definitions.has(alias) && !isMade(entries.definitions.get(alias) ?? {}),
  );
  const theirs = absorbed.map((alias) => entries.definitions.get(alias) as Definition);
  const aliases = [...new Set([...given, ...theirs.flatMap((one) => one.aliases ?? [])])].filter((one) => one !== name);
  const fields = Object.entries({
    ...own,
    description: own.description ?? theirs.find((one) => one.description)?.description,
    type: own.type ?? theirs.find((one) => one.type)?.type,
    passive: own.passive ?? theirs.find((one) => one.passive)?.passive,
    personal: own.personal ?? theirs.find((one) => one.personal)?.personal,
    hidden: own.hidden || undefined,
    aliases: aliases.length > 0 ? aliases : undefined,
  }).filter(([, value]) => value !== undefined);
  return Object.fromEntries([
    ...absorbed.map((alias) => [alias, null]),
    [name, fields.length > 0 ? Object.fromEntries(fields) : null],
  ]);
}

/** The same, under a new name. The old one becomes an alias, so that questions which use it go on working. */
export function renaming(
  entries: Entries,
  [old, name]: readonly [old: string, name: string],
  definition: Definition,
): Record<string, Definition | null> {
  if (old === name) return defining(entries, name, definition);
  const others = { definitions: new Map([...entries.definitions].filter(([one]) => one !== old)) };
  return { [old]: null, ...defining(others, name, { ...definition, aliases: [old, ...(definition.aliases ?? [])] }) };
}
