import type { Plan } from "../../../query/engine.ts";
import { type Filter, isRangeOp, type PropertyRef } from "../../../query/filter.ts";
import type { Selector } from "../../../query/selector.ts";
import type { ListId, Part } from "../index/parts.ts";
import type { Selection } from "../kernels/kernel.ts";

/** All that a worker needs to read a plan's lists out of the index files. */
export interface Job {
  readonly plan: Plan;
  /** With only event names that exist. */
  readonly selections: readonly Selection[];
  /** The base, then the delta if there is one. */
  readonly layerPaths: readonly string[];
  /** People whose rows in the base are void, in ascending order. */
  readonly staleSlots: Uint32Array;
  /** The filtered event properties that have ever held a list. */
  readonly listProperties: readonly string[];
}

export function listsOf({ events }: Selector): ListId[] {
  return events === null ? [{ of: "everything" }] : events.map((name) => ({ of: "event", name }));
}

/** A range filter reads plain numbers, unless it has to look inside lists. Everything else goes by the dictionary. */
export function filtersNumbers(job: Job, { op, scope, property }: Filter): boolean {
  return isRangeOp(op) && scope === "event" && !job.listProperties.includes(property);
}

export function keyProperties(job: Job, selection: Selection): readonly PropertyRef[] {
  return (selection.isKeyed && job.plan.breakdown?.properties) || [];
}

/** A person property is a list of its own, of the writes to it. */
export function traitParts(property: string): [times: Part, codes: Part] {
  const list: ListId = { of: "trait", name: property };
  return [
    { list, holds: "times" },
    { list, holds: "codes", property },
  ];
}

/** The files that a job reads in each layer. */
export function partsOf(job: Job): Part[] {
  const ofLists = job.selections.flatMap((selection) =>
    selection.selectors.flatMap((selector) =>
      listsOf(selector).flatMap((list): Part[] => {
        const column = ({ scope, property }: PropertyRef, asNumbers = false): Part[] =>
          scope === "person" ? traitParts(property) : [{ list, holds: asNumbers ? "numbers" : "codes", property }];
        return [
          { list, holds: "times" },
          ...selector.filters.flatMap((filter) => column(filter, filtersNumbers(job, filter))),
          ...[...keyProperties(job, selection), ...(selection.compared ?? [])].flatMap((property) => column(property)),
          ...(selection.amount ? column(selection.amount, true) : []),
        ];
      }),
    ),
  );
  // Group keys read a person property's dictionary even when no list is left, as with only unknown event names.
  const ofGroups = (job.plan.breakdown?.properties ?? []).filter(({ scope }) => scope === "person");
  return [...ofLists, ...ofGroups.flatMap(({ property }) => traitParts(property))];
}
