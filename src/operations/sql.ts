import { registersRequestSchema } from "../query/registers.ts";
import { exportSchema, sqlSchema } from "../query/sql.ts";
import { operation, project } from "./operation.ts";

export const SQL_OPERATIONS = {
  sql: operation({
    route: "POST /api/sql",
    summary: "Run one SELECT over the views, such as events and people",
    access: "read",
    input: sqlSchema,
    run: ({ query, ...options }, context) => project(context).sql(query, options, context),
  }),
  sqlViews: operation({
    route: "GET /api/sql/views",
    summary: "List the columns of the SQL views",
    access: "read",
    run: (_, context) => project(context).sqlViews(context),
  }),
  sqlAcrossProjects: operation({
    route: "POST /api/sql/all-projects",
    summary: "Run one SELECT over the views of every project",
    access: "operator",
    input: sqlSchema,
    run: (request, context) => {
      const projects = context.folder.projects().map(({ name }) => context.folder.project(name));
      return project(context).sqlAcross(projects, request, context);
    },
  }),
  exportView: operation({
    route: "POST /api/export",
    summary: "Write a view to a file on the server's own disk",
    access: "operator",
    input: exportSchema,
    run: (request, context) => project(context).export(request, context),
  }),
  exportRegisters: operation({
    route: "POST /api/registers",
    summary: "Write HyperLogLog registers to the server's own disk",
    access: "operator",
    input: registersRequestSchema,
    run: (input, context) => project(context).exportRegisters(input, context),
  }),
};
