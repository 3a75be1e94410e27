import {
  acceptSchema,
  blockSchema,
  discardSchema,
  eraseRequestedSchema,
  quarantineListSchema,
} from "../library/quarantine.ts";
import { changed, erased } from "../model/audit.ts";
import { counted, quoted } from "../model/text.ts";
import { describeCounts } from "../store/erasure/results.ts";
import { limitOf, operation, project } from "./operation.ts";

export const QUARANTINE_OPERATIONS = {
  quarantine: operation({
    route: "GET /api/quarantine",
    summary: "List the events, links and erasure requests that wait for an admin, and the blocked names",
    access: "read",
    input: quarantineListSchema.extend({ limit: limitOf(quarantineListSchema.shape) }),
    run: (input, context) => project(context).quarantine.list(input, context),
  }),
  quarantineCounts: operation({
    route: "GET /api/quarantine/counts",
    summary: "Count what waits for an admin",
    access: "read",
    run: (_, context) => project(context).quarantine.counts(),
  }),
  acceptQuarantined: operation({
    route: "POST /api/quarantine/accept",
    summary: "Take in events and links that were held back",
    access: "admin",
    input: acceptSchema,
    run: (input, context) => project(context).quarantine.accept(input, context),
    audit: (_, { events, links }) =>
      changed(`Accepted ${counted(events, "event")} and ${counted(links, "link")} from quarantine`),
  }),
  discardQuarantined: operation({
    route: "POST /api/quarantine/discard",
    summary: "Throw away events, links and erasure requests that were held back",
    access: "admin",
    input: discardSchema,
    run: (input, context) => project(context).quarantine.discard(input, context),
    audit: ({ dryRun }, { events, links, erasureRequests }) =>
      !dryRun &&
      erased(
        `Discarded ${counted(events, "event")}, ${counted(links, "link")} and ${counted(erasureRequests, "erasure request")} from quarantine`,
      ),
  }),
  eraseRequested: operation({
    route: "POST /api/quarantine/erase",
    summary: "Carry out erasure requests",
    access: "admin",
    input: eraseRequestedSchema,
    run: (input, context) => project(context).quarantine.erase(input),
    audit: ({ dryRun, erasureRequests }, counts) =>
      !dryRun &&
      erased(`Carried out ${counted(erasureRequests.length, "erasure request")}, which took ${describeCounts(counts)}`),
  }),
  blockNames: operation({
    route: "POST /api/quarantine/block",
    summary: "Stop storing the events that have these names, and list the blocked names",
    access: "admin",
    input: blockSchema,
    run: ({ names }, context) => project(context).quarantine.block(names),
    audit: ({ names }) => changed(`Blocked ${names.map(quoted).join(", ")}`),
  }),
  unblockNames: operation({
    route: "POST /api/quarantine/unblock",
    summary: "Store the events that have these names again, and list the blocked names",
    access: "admin",
    input: blockSchema,
    run: ({ names }, context) => project(context).quarantine.unblock(names),
    audit: ({ names }) => changed(`Unblocked ${names.map(quoted).join(", ")}`),
  }),
};
