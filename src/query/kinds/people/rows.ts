import { plainText, type Value } from "../../../model/values.ts";
import type { RowCell } from "../../csv.ts";
import type { Person } from "../../people.ts";

/** With a column for each of these properties, or else for each that anyone has. A funnel's list ends with its steps' times. */
export function peopleRows(people: readonly Person[], wanted?: readonly string[]): RowCell[][] {
  const names = wanted ?? [...new Set(people.flatMap(({ properties }) => Object.keys(properties)))].sort();
  const cell = (value: Value): RowCell => (typeof value === "object" ? plainText(value) : value);
  const hasAnonymous = people.some(({ anonymousId }) => anonymousId !== undefined);
  const depth = people.reduce((most, { attempt = [] }) => Math.max(most, attempt.length), 0);
  const steps = Array.from({ length: depth }, (_, step) => `step_${step + 1}_at`);
  return [
    ["person_id", "user_ids", ...names, ...(hasAnonymous ? ["anonymous_id"] : []), ...steps],
    ...people.map(({ personId, userIds, anonymousId = null, properties, attempt }) => [
      personId,
      userIds.length > 1 ? JSON.stringify(userIds) : (userIds[0] ?? null),
      ...names.map((name) => (Object.hasOwn(properties, name) ? cell(properties[name]) : null)),
      ...(hasAnonymous ? [anonymousId] : []),
      ...steps.map((_, step) => attempt?.[step] ?? null),
    ]),
  ];
}
