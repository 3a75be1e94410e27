import sql from "sql-template-tag";

export const ERASURE_SCHEMA = sql`
  create table if not exists erasures (hash varchar, time bigint);
`;
