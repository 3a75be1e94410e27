import { changed } from "../model/audit.ts";
import { operation, project } from "./operation.ts";

export const LAKE_OPERATIONS = {
  lake: operation({
    route: "GET /api/lake",
    summary: "Show the project's snapshot in the lake, if the data folder has one",
    access: "read",
    run: async (_, context) => ({ lake: await project(context).lake.status() }),
  }),
  publish: operation({
    route: "POST /api/lake/publish",
    summary: "Publish a snapshot now, so that questions see all that is stored",
    access: "admin",
    run: async (_, context) => ({ lake: await project(context).lake.publish(context) }),
    audit: false,
  }),
  leaveLake: operation({
    route: "POST /api/lake/leave",
    summary: "Bring every project back to this machine, and delete the lake's copies",
    access: "operator",
    run: (_, { folder }) => folder.leaveLake(),
    audit: () => ({ ...changed("Left the lake"), project: null }),
  }),
};
