import type { Glossary } from "./definitions/glossary.ts";
import type { Reader } from "./engine.ts";
import type { Selector } from "./expr/plan.ts";
import type { PropertyDimension, Scope } from "./expr/schema.ts";
import { isOpenName } from "./personal.ts";

/** There is room for every country. */
const FEW_VALUES = 250;
/** Of each scope, so many of the most used are looked at. */
const MOST_SAMPLED = 40;
const MOST_TAKEN: Record<Scope, number> = { event: 10, person: 5 };

/**
 * The most used properties that have few values, of these selectors' events and of people. None is personal, and none
 * has a name in `except`. It goes by a sample of the store, so nothing is indexed to find them.
 */
export async function fewValuedProperties(
  reader: Pick<Reader, "propertyNames" | "sampleValues">,
  glossary: Glossary,
  selectors: readonly Selector[],
  except: readonly string[],
): Promise<PropertyDimension[]> {
  const { properties } = glossary;
  const isNamed = selectors.every(({ events, sessions }) => events && !sessions);
  const events = isNamed ? [...new Set(selectors.flatMap(({ events }) => events ?? []))] : null;
  const found: PropertyDimension[] = [];
  for (const scope of ["event", "person"] as const) {
    const isOpen = (name: string): boolean =>
      !except.includes(name) &&
      (scope === "event" ? isOpenName("property", name, glossary) : !glossary.isPersonal(name, scope));
    const computed = [...properties.definitions.keys()].filter((property) => glossary.isComputed({ property, scope }));
    const stored = await reader.propertyNames(scope);
    const names = [...new Set(stored.map((name) => properties.mergedName(name)))]
      .filter((name) => isOpen(name) && !computed.includes(name))
      .slice(0, MOST_SAMPLED);
    const spellings = names.flatMap((name) => properties.spellingsOf(name));
    const samples = await reader.sampleValues(scope, spellings, scope === "event" ? events : null);
    const sizes = names.flatMap((name) => {
      const own = properties.spellingsOf(name).map((spelling) => samples[spellings.indexOf(spelling)]);
      const [uses, values] = (["uses", "values"] as const).map((field) =>
        own.reduce((sum, one) => sum + one[field], 0),
      );
      // In a small project an id has few values too, but hardly repeats them.
      const isFew = uses > 0 && values <= Math.min(FEW_VALUES, uses / 2) && !own.some(({ hasLists }) => hasLists);
      return isFew ? { name, values } : [];
    });
    // One with a single value can still differ from unset, but most such are an SDK's constants.
    const [varied, single] = [true, false].map((wanted) =>
      sizes.filter(({ values }) => values > 1 === wanted).map(({ name }) => name),
    );
    const taken = [...varied, ...computed.filter(isOpen), ...single].slice(0, MOST_TAKEN[scope]);
    // A person's present value may be an effect of the number, as a plan is of a purchase.
    found.push(...taken.map((property) => ({ property, scope, ...(scope === "person" && { at: "event" as const }) })));
  }
  return found;
}
