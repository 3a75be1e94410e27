import type { KnownNames } from "../query/engine.ts";
import type { Catalog } from "../store/catalog.ts";
import { readColumnNames, readEventNames, readPropertyNames, spanOfEvents } from "../store/vocabulary.ts";

export const WORD_KINDS = { event: "property", person: "trait" } as const;

export async function storedNames(catalog: Catalog): Promise<KnownNames> {
  const events = await catalog.read(({ db }) => readEventNames(db));
  return { eventNames: events.map(({ name }) => name), span: spanOfEvents(events), ...storedProperties(catalog) };
}

export function storedProperties(catalog: Catalog): Omit<KnownNames, "eventNames" | "span"> {
  const read = (scope: keyof typeof WORD_KINDS, named?: string): Promise<{ name: string }[]> =>
    catalog.read(({ db }) => readPropertyNames(db, WORD_KINDS[scope], named));
  return {
    hasProperty: async ({ scope, property }) => (await read(scope, property)).length > 0,
    propertyNames: async (scope) => (await read(scope)).map(({ name }) => name),
    columnNames: (scope) => catalog.read(({ db }) => readColumnNames(db, WORD_KINDS[scope])),
  };
}
