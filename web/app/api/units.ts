import { createContext, createElement, type ReactNode, use } from "react";
import { type Definitions, type DefinitionsInput, definitionsSchema } from "../../../src/query/definitions/schema.ts";
import { type Nouns, nounsOf, PEOPLE_NOUNS, unitDefinitionOf } from "../../../src/query/definitions/units.ts";
import type { Dimension, PropertyDimension } from "../../../src/query/expr/schema.ts";
import { useDefinitions } from "./definitions.ts";

/** What a question counts, and what the project calls it. */
export interface Counted extends Nouns {
  /** Left out for people. */
  readonly unit?: Dimension;
  /** The property of a record that names it on screen. */
  readonly title: string;
  /** As in "people who did" and "companies that did". */
  readonly who: string;
  /** "Everyone", or "All companies". */
  readonly everyone: string;
  /** "Nobody", or "No company". */
  readonly nobody: string;
}

export interface UsualUnit extends Counted {
  readonly unit: PropertyDimension;
}

export const DEFAULT_TITLE = "name";

export const PEOPLE: Counted = {
  ...PEOPLE_NOUNS,
  title: DEFAULT_TITLE,
  who: "who",
  everyone: "Everyone",
  nobody: "Nobody",
};

type Words = Pick<Definitions, "units" | "properties">;

const NO_DEFINITIONS: DefinitionsInput = {};
/** Every number in a table asks for them. */
const parsed = new WeakMap<DefinitionsInput, Words>();

function useWords(): Words {
  const { definitions = NO_DEFINITIONS } = useDefinitions().data ?? {};
  const { units, properties } = definitions;
  const words = parsed.get(definitions) ?? definitionsSchema.parse({ units, properties });
  parsed.set(definitions, words);
  return words;
}

/** The words for what is counted, where the definitions cannot be read. */
export const GivenNouns = createContext<Nouns | undefined>(undefined);

/** Gives the words for any unit. Until the definitions have come, they are made from the property's name. */
export function useUnitNamer(): (unit: Dimension | undefined) => Counted {
  const [words, given] = [useWords(), use(GivenNouns)];
  return (unit) => {
    if (!unit) return PEOPLE;
    const { singular, plural } = given ?? nounsOf(unit, words);
    const { title = DEFAULT_TITLE } = unitDefinitionOf(unit, words) ?? {};
    return { unit, singular, plural, title, who: "that", everyone: `All ${plural}`, nobody: `No ${singular}` };
  };
}

export function useNouns(unit: Dimension | undefined): Counted {
  return useUnitNamer()(unit);
}

/** The units that the project has named, in its own order. */
export function useUnits(): UsualUnit[] {
  const name = useUnitNamer();
  return Object.entries(useWords().units).map(([property, { scope }]) => name({ property, scope }) as UsualUnit);
}

const CountedContext = createContext(PEOPLE);

/** Everything inside it speaks of this unit where it would speak of people. */
export function CountedBy({ unit, children }: { unit: Dimension | undefined; children: ReactNode }): ReactNode {
  return createElement(CountedContext, { value: useNouns(unit) }, children);
}

/** That of the nearest `CountedBy`. Outside any, it is people. */
export function useCounted(): Counted {
  return use(CountedContext);
}
