import sql from "sql-template-tag";

/** `hashes.ts` says what is hashed. */
export const ERASURE_SCHEMA = sql`
  create table erasure_keys (key varchar);
  create table erased_ids (hash varchar, time bigint);
  create table erased_facts (hash varchar, time bigint);
`;
