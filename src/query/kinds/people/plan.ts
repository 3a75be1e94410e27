import type * as z from "zod";
import { refuseField } from "../../../model/validation.ts";
import type { Among, Plan } from "../../expr/plan.ts";
import type { PeopleListing } from "../../kind.ts";
import { frameAround } from "../../nested-frame.ts";
import type { Planner, Setting } from "../../planner.ts";
import { KINDS } from "../registry.ts";
import { FOCUS_FIELDS, type Listing, readListing } from "./schema.ts";

export function listingOf({ kind }: Listing["of"]): PeopleListing<Listing["of"], Plan, z.ZodRawShape> {
  return KINDS[kind].people as never;
}

/** Its question, with the list's filters too. */
export function questionOf({ of, filters }: Listing): Listing["of"] {
  return { ...of, filters: [...of.filters, ...filters] };
}

export function planListing(listing: Listing, planner: Planner): Among {
  const of = questionOf(listing);
  const kind = listingOf(of);
  const allowed = Object.keys(kind.fields);
  for (const field of Object.keys(FOCUS_FIELDS)) {
    if (Reflect.get(listing, field) !== undefined && !allowed.includes(field))
      refuseField(field, `the people of this ${of.kind} take ${allowed.join(", ")}.`);
  }
  const { plan, focus, group = listing.group } = kind.plan(of, listing, planner);
  if (group !== undefined && !plan.breakdown) refuseField("group", `the ${of.kind} has no breakdown.`);
  if (group && group.length !== plan.breakdown?.properties.length)
    refuseField("group", "a key has one value for each property of the breakdown.");
  return {
    type: "among",
    unit: planner.unit,
    of: group === undefined && !kind.needsGroups ? { ...plan, breakdown: null } : plan,
    focus,
    group: group === undefined ? "all" : (group ?? "other"),
  };
}

export const planAmong: Setting["planAmong"] = (filter, plannerFor) => {
  const listing = readListing(filter);
  return planListing(listing, plannerFor(frameAround(listing)));
};
