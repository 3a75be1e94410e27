import sql from "sql-template-tag";

/** Each has the columns of the table that its rows come from, after the number of the deletion that took them. */
export const TRASH_SCHEMA = sql`
  create table if not exists trashed_segments as select 0 as deletion, * from segments limit 0;
  create table if not exists trashed_repeats as select 0 as deletion, * from repeats limit 0;
  create table if not exists trashed_stated_links as select 0 as deletion, * from stated_links limit 0;
  create table if not exists trashed_merges as select 0 as deletion, * from merges limit 0;
  create table if not exists trashed_profile_writes as select 0 as deletion, * from profile_writes limit 0;
`;
