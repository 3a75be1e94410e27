import * as z from "zod";
import type { Value } from "../model/values.ts";
import { type PeopleResult, type Person, pageFields } from "./people.ts";

// Listings of stored events and people. Unlike questions, they count nothing and need no index files.

const MAX_EVENTS_PER_PAGE = 1_000;

export const eventsRequestSchema = z.strictObject({
  person: z.string().trim().min(1).optional().describe("A user id, an anonymous id or a `personId`."),
  event: z.string().min(1).optional().describe("Only the events of this name, or of its aliases."),
  limit: z.int().min(1).max(MAX_EVENTS_PER_PAGE).default(50).describe("How many events to list."),
  /** It holds the time, batch and seq of that page's last event. */
  cursor: z
    .string()
    .regex(/^-?\d{1,15}_\d{1,9}_\d{1,15}$/, "expected the cursor of an earlier page.")
    .nullish()
    .describe("The `cursor` of the page before."),
});

export type EventsRequest = z.input<typeof eventsRequestSchema>;
export type EventsQuery = Omit<z.output<typeof eventsRequestSchema>, "event"> & {
  /** Stored names; `null` for all. */
  readonly names: readonly string[] | null;
};

export interface ListedEvent {
  readonly name: string;
  /** Set if it was sent under an alias of that name. */
  readonly storedName?: string;
  /** An ISO instant. */
  readonly time: string;
  /** `null` for nobody. */
  readonly personId: string | null;
  readonly userId: string | null;
  readonly anonymousId: string | null;
  readonly source: string;
  readonly properties: Readonly<Record<string, Value>>;
}

export interface EventsPage {
  /** Newest first. */
  readonly events: readonly ListedEvent[];
  /** Pass it back for the next page; `null` on the last. */
  readonly cursor: string | null;
}

export const peopleSearchSchema = z.strictObject({
  text: z.string().trim().default("").describe("Part of an id or of a property's value, in any letter case."),
  property: z.string().min(1).optional().describe("Looks in this person property alone."),
  ...pageFields,
});

export type PeopleSearch = z.input<typeof peopleSearchSchema>;
export type PeopleSearchQuery = Omit<z.output<typeof peopleSearchSchema>, "property"> & {
  /** The stored names of the properties to look in; `null` for all, and for ids too. */
  readonly names: readonly string[] | null;
};

export interface PeopleFound extends PeopleResult {
  /** Whoever has exactly that id, then the others in order of `personId`. */
  readonly people: readonly Person[];
}
