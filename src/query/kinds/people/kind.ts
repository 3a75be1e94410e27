import { refuseField } from "../../../model/validation.ts";
import type { Answered, Kind } from "../../kind.ts";
import { frameAround } from "../../nested-frame.ts";
import { type Listed, type ListedKey, type PeopleResult, readCursor } from "../../people.ts";
import { listingOf, planListing, questionOf } from "./plan.ts";
import { peopleRows } from "./rows.ts";
import { NUMBER_FIELDS, type PeopleQuery, peopleSchema } from "./schema.ts";

export type PeopleAnswer = Answered<PeopleQuery, PeopleResult>;
/** Of a `people` question with a unit. */
export type KeysAnswer = Answered<PeopleQuery, PeopleResult<ListedKey>>;

/** It counts nothing itself. It lists those who pass its filters, or those behind one number of the question in `of`. */
export const people: Kind<typeof peopleSchema, never, PeopleResult<Listed>> = {
  schema: peopleSchema,
  rows: ({ people, query }) => peopleRows(people, query.properties, query.unit ?? query.of?.unit),
  selectors: () => [],
  people: null,

  async answer(query, context) {
    const { of } = query;
    const after = readCursor(query.cursor, (query.unit ?? of?.unit) !== undefined);
    const page = { properties: query.properties ?? null, limit: query.limit, after };
    if (!of) {
      const stray = NUMBER_FIELDS.find((field) => Reflect.get(query, field) !== undefined);
      if (stray) refuseField(stray, "it picks a number of the question in of, and there is none.");
      const planner = context.planner(query);
      const listed = await context.people({ who: planner.people(query.filters), unit: planner.unit, page });
      return { ...listed, query: { ...query, ...planner.timeframe.fields } };
    }
    const listing = { ...query, of };
    const planner = context.planner(frameAround(listing));
    const listed = await context.people(
      { who: planListing(listing, planner), unit: planner.unit, page, isOfQuestion: true },
      questionOf(listing),
    );
    const { fields } = planner.timeframe;
    return {
      ...listed,
      query: { ...query, ...fields, of: { ...of, ...listingOf(of).defaults?.(of, planner), ...fields } },
    };
  },
};
