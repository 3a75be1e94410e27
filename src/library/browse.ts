import { currentGlossary } from "../engines/readers/definitions.ts";
import { FootfallError } from "../model/errors.ts";
import { quoted } from "../model/text.ts";
import { validate } from "../model/validation.ts";
import {
  type EventsPage,
  type EventsRequest,
  eventsRequestSchema,
  type ListedEvent,
  type PeopleFound,
  type PeopleSearch,
  peopleSearchSchema,
} from "../query/browse.ts";
import type { ProjectHandle } from "./runtime/project-handle.ts";

// Listings in the team's own words. The engine knows only the stored names.

export function listEvents(handle: ProjectHandle, request: EventsRequest, signal?: AbortSignal): Promise<EventsPage> {
  return handle.using(async ({ store, engine }) => {
    const { event, ...query } = validate(eventsRequestSchema, request, "request");
    const { events: names } = await currentGlossary(store.catalog);
    if (event && names.get(event)?.selector) {
      const message = `${quoted(event)} is a named event, and only stored events can be listed.`;
      throw new FootfallError("invalid_field", message, { path: "event" });
    }
    const page = await engine.listings.events({ ...query, names: event ? names.spellingsOf(event) : null }, signal);
    const withMergedName = (listed: ListedEvent): ListedEvent => {
      const name = names.mergedName(listed.name);
      return name === listed.name ? listed : { ...listed, name, storedName: listed.name };
    };
    return { ...page, events: page.events.map(withMergedName) };
  });
}

export function searchPeople(handle: ProjectHandle, search: PeopleSearch, signal?: AbortSignal): Promise<PeopleFound> {
  return handle.using(async ({ store, engine }) => {
    const { property, ...query } = validate(peopleSearchSchema, search, "search");
    const { properties } = await currentGlossary(store.catalog);
    return engine.listings.searchPeople(
      { ...query, names: property ? properties.spellingsOf(property) : null },
      signal,
    );
  });
}
