import { type Dimension, type Filter, isPlainProperty, isPropertyFilter, SESSION } from "../../expr/schema.ts";
import type { Candidate } from "./result.ts";
import type { DriverField, DriversQuery } from "./schema.ts";

/** A driver of an answer, as the `driver` of a `people` question. */
export function driverField(driver: Candidate): DriverField {
  if ("event" in driver) return { event: driver.event, atLeast: driver.atLeast };
  return { property: driver.dimension, value: driver.value };
}

/**
 * The segment of those with a driver. Of the people whom the question counted, it has exactly the driver's `with`.
 * A `did` also takes in whoever does the same on other dates. An `among` keeps to the question's.
 */
export function driverSegment(query: DriversQuery, driver: Candidate): { filters: Filter[]; unit?: Dimension } {
  const { start, observe, filters, unit } = query;
  const filter: Filter =
    "event" in driver && fitsInDid(query)
      ? {
          did: { event: driver.event, filters },
          atLeast: driver.atLeast,
          after: { ...start, filters: [...start.filters, ...filters] },
          within: observe,
        }
      : { among: { of: query, driver: driverField(driver) } };
  return { filters: [filter], ...(unit && { unit }) };
}

function fitsInDid({ start, filters, everyone }: DriversQuery): boolean {
  const all = [...start.filters, ...filters];
  // Common filters apply after `first`, and a selector's own before it.
  if (everyone || (start.first && filters.length > 0)) return false;
  return [start.event].flat().includes(SESSION) ? all.length === 0 : all.every(standsAlone);
}

/** Whether it means the same under any question's dates, zone and session timeout. */
function standsAlone(filter: Filter): boolean {
  if ("any" in filter) return filter.any.every(standsAlone);
  if ("all" in filter) return filter.all.every(standsAlone);
  if ("not" in filter) return standsAlone(filter.not);
  return isPropertyFilter(filter) && filter.op !== "before" && filter.op !== "since" && isPlainProperty(filter);
}
