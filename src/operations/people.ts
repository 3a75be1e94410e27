import * as z from "zod";
import { identityExportSchema } from "../engines/readers/identity-export.ts";
import { eraseRecordSchema, eraseSchema, personExportSchema } from "../library/erase.ts";
import { changed, erased, exported } from "../model/audit.ts";
import { counted, quoted } from "../model/text.ts";
import { eventsRequestSchema, keysSearchSchema, peopleSearchSchema, recordRequestSchema } from "../query/browse.ts";
import { describeCounts } from "../store/erasure/results.ts";
import { openUnits, shownTo } from "./for-viewers.ts";
import { auditListing, id, limitOf, operation, project } from "./operation.ts";

export const PEOPLE_OPERATIONS = {
  events: operation({
    route: "GET /api/events",
    summary: "List the newest events",
    access: "read",
    input: eventsRequestSchema.extend({ limit: limitOf(eventsRequestSchema.shape) }),
    run: (input, context) => project(context).events(input, context),
    audit: (input, { events }) => auditListing(input, events, "event"),
  }),
  searchPeople: operation({
    route: "GET /api/people",
    summary: "Find people by id or property",
    access: "read",
    input: peopleSearchSchema.extend({ limit: limitOf(peopleSearchSchema.shape) }),
    run: (input, context) => project(context).searchPeople(input, context),
    audit: (input, { people }) => auditListing(input, people, "person", "people"),
  }),
  person: operation({
    route: "GET /api/person",
    summary: "Show a person's ids, properties and links",
    access: "read",
    input: z.strictObject({ id: id.describe("A user id, an anonymous id or a `personId`.") }),
    run: (input, context) => project(context).person(input.id),
  }),
  units: operation({
    route: "GET /api/units",
    summary: "List the units that are defined, or that have records",
    access: "viewer",
    run: (_, context) => shownTo(context, project(context).units(), openUnits),
  }),
  searchKeys: operation({
    route: "GET /api/units/keys",
    summary: "Find a unit's keys, such as companies, by key or by property",
    access: "read",
    input: keysSearchSchema.extend({ limit: limitOf(keysSearchSchema.shape) }),
    run: (input, context) => project(context).searchKeys(input, context),
    audit: (input, { people }) => auditListing(input, people, "key"),
  }),
  record: operation({
    route: "GET /api/record",
    summary: "Show the properties of one key's record",
    access: "read",
    input: recordRequestSchema,
    run: ({ unit, key }, context) => project(context).record(unit, key),
  }),
  merge: operation({
    route: "POST /api/identity/merge",
    summary: "Join two user ids, or show the person that this would make",
    access: "admin",
    input: z.strictObject({ userIds: z.tuple([id, id]), dryRun: z.boolean().optional() }),
    run: async ({ userIds, dryRun }, context) => {
      if (dryRun) return project(context).previewMerge(...userIds);
      await project(context).merge(...userIds);
      return project(context).person(userIds[0]);
    },
    audit: ({ userIds, dryRun }) => !dryRun && changed("Merged two users", userIds),
  }),
  unlink: operation({
    route: "POST /api/identity/unlink",
    summary: "Remove a link or a merge",
    access: "admin",
    input: z.strictObject({ from: id.describe("An anonymous id or a user id."), to: id.describe("A user id.") }),
    run: ({ from, to }, context) => project(context).unlink(from, to),
    audit: ({ from, to }) => changed("Unlinked two ids", [from, to]),
  }),
  erase: operation({
    route: "POST /api/erase",
    summary: "Remove people for good, under all their ids, or show what would go",
    access: "admin",
    input: eraseSchema,
    run: (request, context) => project(context).erase(request),
    audit: ({ dryRun, userIds, anonymousIds, where }, counts) =>
      !dryRun &&
      erased(`Erased ${describeCounts(counts)}`, [
        ...userIds,
        ...anonymousIds,
        ...(where ? [String(where.value)] : []),
      ]),
  }),
  exportPerson: operation({
    route: "POST /api/person/export",
    summary: "Give everything that is held about a person, as one JSON file",
    access: "admin",
    input: personExportSchema,
    givesFile: true,
    run: (request, context) => project(context).exportPerson(request, context),
    audit: ({ where }, { summary, ids = [] }) =>
      exported(`Exported a person, with ${describeCounts(summary)}`, [...ids, ...(where ? [String(where.value)] : [])]),
  }),
  eraseRecord: operation({
    route: "POST /api/erase/record",
    summary: "Remove a record, such as a company's properties, for good, or show what would go",
    access: "admin",
    input: eraseRecordSchema,
    run: (request, context) => project(context).eraseRecord(request),
    audit: (_, { dryRun, unit, key }) => !dryRun && erased(`Erased a record of ${quoted(unit)}`, [key]),
  }),
  exportIdentities: operation({
    route: "POST /api/identity/export",
    summary: "Write every id with its person to a file on the server's own disk",
    access: "operator",
    input: identityExportSchema,
    run: (input, context) => project(context).exportIdentities(input, context),
    audit: (_, { rows }) => exported(`Wrote ${counted(rows, "id")} with their people to a file`),
  }),
};
