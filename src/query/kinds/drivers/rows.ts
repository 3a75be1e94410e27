import type { RowCell } from "../../csv.ts";
import { dimensionLabel } from "../../expr/labels.ts";
import type { DriversAnswer } from "./result.ts";

// The dashboard imports this file, so keep it light.

const HEADER = [
  ...["event", "at_least", "property", "value", "people_with", "reached_with", "people_without", "reached_without"],
  ...["correlation", "lift", "lift_low", "lift_high", "significant"],
];

export function driversRows({ drivers }: Pick<DriversAnswer, "drivers">): RowCell[][] {
  const rows = drivers.map((one): RowCell[] => [
    ...("event" in one ? [one.event, one.atLeast, null, null] : [null, null, dimensionLabel(one.dimension), one.value]),
    ...[one.with.people, one.with.reached, one.without.people, one.without.reached],
    ...[one.correlation, one.lift, ...one.interval, one.significant],
  ]);
  return [HEADER, ...rows];
}
