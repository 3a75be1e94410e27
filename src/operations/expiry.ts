import { expiryRequestSchema } from "../library/expiry.ts";
import { changed, erased } from "../model/audit.ts";
import { describeDays, describeExpired } from "../store/expiry/describe.ts";
import { operation, project } from "./operation.ts";

export const EXPIRY_OPERATIONS = {
  expiry: operation({
    route: "GET /api/expiry",
    summary: "Show for how long events are kept, and where history is cut",
    access: "read",
    run: (_, context) => project(context).expiry.status(),
  }),
  setExpiry: operation({
    route: "POST /api/expiry",
    summary: "Show what keeping events for a set time would remove, or with confirm, set it",
    access: "admin",
    input: expiryRequestSchema,
    run: (input, context) => project(context).expiry.set(input, context),
    audit(_, report) {
      if (report.dryRun) return undefined;
      const [set, gone] = [`Set events to be kept ${describeDays(report.days)}`, describeExpired(report)];
      return gone ? erased(`${set}, which removed ${gone} from before ${report.keepsFrom}`) : changed(set);
    },
  }),
};
