import { createRequire } from "node:module";

/** DuckDB's client. An `import` would have Node scan its many files for their exports, a tenth of a second at each start. */
export const duckDbApi: typeof import("@duckdb/node-api") = createRequire(import.meta.url)("@duckdb/node-api");
