import sql from "sql-template-tag";
import { ERASURE_SCHEMA } from "./erasure/tables.ts";
import { QUARANTINE_SCHEMA } from "./quarantine/tables.ts";
import { TRASH_SCHEMA } from "./trash/tables.ts";

// Every fact has a `batch`: the import that brought it, or 0 for live traffic. (batch, seq) names one event or
// profile write for good, through sealing and compaction. `actor`, `from_id` and `to_id` are numbers from `ids`.
const EVENT_COLUMNS = sql`
  batch integer, seq bigint, source varchar, name varchar, time bigint, actor uinteger,
  user_id varchar, anonymous_id varchar, event_id varchar, properties varchar`;

/** The tables of a project's catalog. `docs/storage.md` describes them. No keys: they would slow appends threefold. */
export const CATALOG_SCHEMA = sql`
  create table if not exists state (
    epoch varchar, revision bigint, identity_revision bigint, last_seq bigint, last_import integer,
    id_count bigint, row_count bigint
  );
  create table if not exists ids (id uinteger, kind varchar, text varchar, hash ubigint);

  create table if not exists fresh (${EVENT_COLUMNS});
  create table if not exists repeats (${EVENT_COLUMNS});
  create table if not exists held (seq bigint, source varchar, time bigint, fact varchar);
  create table if not exists segments (
    file varchar, rows bigint, bytes bigint, checksum uinteger, first_time bigint, last_time bigint,
    last_live_seq bigint, batches integer[], columns integer[]
  );
  create table if not exists property_columns (number integer, name varchar);
  create table if not exists vocabulary (
    batch integer, kind varchar, name varchar, uses bigint, has_lists boolean, first_time bigint, last_time bigint
  );

  create table if not exists links (batch integer, revision bigint, from_id uinteger, to_id uinteger, user_id varchar, time bigint);
  create table if not exists stated_links (
    batch integer, revision bigint, source varchar, from_kind varchar, from_text varchar, user_id varchar, time bigint
  );
  create table if not exists removed_links (revision bigint, from_id uinteger, to_id uinteger);
  create table if not exists merges (batch integer, low_id uinteger, high_id uinteger, time bigint);
  create table if not exists removed_merges (low_id uinteger, high_id uinteger);
  create table if not exists profile_writes (
    batch integer, seq bigint, actor uinteger, event_id varchar, time bigint,
    name varchar, text varchar, number double, kind tinyint
  );

  create table if not exists traffic (source varchar, outcome varchar, what varchar, count bigint, last_time bigint);
  create table if not exists offsets (revision bigint, topic varchar, partition integer, next varchar);

  create table if not exists removals (revision bigint, ended_epoch varchar, start_time bigint, end_time bigint);
  create table if not exists unwiped (revision bigint);
  create table if not exists documents (kind varchar, id varchar, version integer, json varchar);

  create table if not exists imports (
    id integer, source varchar, time bigint, undone boolean, has_tables boolean,
    events bigint, repeats bigint, links bigint, profiles bigint, rejects bigint
  );
  create table if not exists import_files (batch integer, name varchar, fingerprint varchar, typed_fingerprint varchar);
  create table if not exists backfills (
    batch integer, from_date varchar, to_date varchar, timezone varchar, events bigint, links bigint, profiles bigint
  );
  create table if not exists rejects (
    batch integer, source varchar, time bigint, reason varchar, raw varchar,
    file varchar, line bigint, column_name varchar, value varchar
  );

  -- What backfills and erasures pick their rows by. A catalog that lacks these columns gets them here.
  alter table merges add column if not exists source varchar;
  alter table merges add column if not exists revision bigint;
  alter table profile_writes add column if not exists source varchar;
  alter table import_files add column if not exists first_seq bigint;
  alter table rejects add column if not exists ids varchar;

  create table if not exists long_properties (batch integer, seq bigint, part integer, text varchar);
  ${QUARANTINE_SCHEMA} ${ERASURE_SCHEMA} ${TRASH_SCHEMA}
`;
