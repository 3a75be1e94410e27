// Drivers: plain, about sessions, and by units.
import fc from "fast-check";
import { fields, listOf, sometimes, weighted } from "./choices.ts";
import { aboutSessions } from "./journey-questions.ts";
import { inquiryOf } from "./questions.ts";
import { property, selector, traitName } from "./selectors.ts";
import { aboutUnits } from "./unit-questions.ts";
import { JOURNEY } from "./vocabulary.ts";

const oneOf = fc.constantFrom;

const SPANS = [["0s", "1h"], ["60s", "1h"], ["60s", "2d"], ["30m", "1d"], ["1h", "2d"], ["1d", "7d"], []];

const ofPerson = fields({ property: traitName, scope: oneOf("person") });

const drivers = fc
  .tuple(
    fields({
      kind: oneOf("drivers"),
      start: weighted([2, oneOf("view", "$active", "$session")], [1, selector()]),
      goal: weighted([2, oneOf(...JOURNEY)], [1, selector()]),
      properties: sometimes(65, listOf(weighted([3, property], [1, ofPerson]), 1, 3)),
      leaveOutEarly: sometimes(30, oneOf(true)),
      limit: sometimes(30, oneOf(1, 3, 100)),
    }),
    oneOf(...SPANS),
  )
  .map(([own, [observe, window]]) => ({ ...own, ...(observe && { observe, window }) }));

export function driversInquiry(season) {
  const own = inquiryOf(season, drivers);
  return weighted([2, own], [1, aboutSessions(own)], [1, aboutUnits(own)]);
}
