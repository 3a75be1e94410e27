import type { EventDefinition, PropertyDefinition } from "../../../../../src/query/definitions/schema.ts";

export type Definition = EventDefinition & PropertyDefinition;

/** A glossary's events, or its properties. */
export interface Entries {
  readonly definitions: ReadonlyMap<string, Definition>;
  mergedName(name: string): string;
  spellingsOf(name: string): string[];
}

export interface NameRow<Stored> {
  readonly name: string;
  readonly aliases: readonly string[];
  readonly definition: Definition;
  /** Those of its spellings that have been sent. */
  readonly stored: readonly Stored[];
  readonly count: number;
}

/**
 * A row for each merged name, hidden ones too, the most used first. Named events and computed properties come before
 * them, since they have no count and would be lost at the end of a long list.
 */
export function nameRows<Stored extends { readonly name: string }>(
  stored: readonly Stored[],
  entries: Entries,
  countOf: (one: Stored) => number,
  isListed: (name: string) => boolean = () => true,
): NameRow<Stored>[] {
  const groups = Map.groupBy(stored, ({ name }) => entries.mergedName(name));
  const names = new Set([...groups.keys(), ...[...entries.definitions.keys()].filter(isListed)]);
  const rows = [...names].map((name) => {
    const [definition, parts] = [entries.definitions.get(name) ?? {}, groups.get(name) ?? []];
    const count = parts.reduce((sum, one) => sum + countOf(one), 0);
    return { name, aliases: definition.aliases ?? [], definition, stored: parts, count };
  });
  return rows.sort((a, b) => Number(isMade(b.definition)) - Number(isMade(a.definition)) || b.count - a.count);
}

/** A named event or a computed property. */
export function isMade({ selector, cases }: Definition): boolean {
  return selector !== undefined || cases !== undefined;
}
