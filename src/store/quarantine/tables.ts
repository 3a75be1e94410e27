import sql from "sql-template-tag";

// `quarantine` has a row for each link, merge and erasure request, and one for each piece of an event's JSON.
// It is compressed, unlike the other tables, because nothing ever moves its rows into a segment.
export const QUARANTINE_SCHEMA = sql`
  create table if not exists quarantine (
    seq bigint using compression bitpacking, part integer using compression bitpacking,
    kind varchar using compression zstd, name varchar using compression zstd, source varchar using compression zstd,
    received_at bigint using compression bitpacking, time bigint using compression bitpacking,
    user_id varchar using compression zstd, other_user_id varchar using compression zstd,
    anonymous_id varchar using compression zstd, fact varchar using compression zstd
  );
  create table if not exists blocked_names (name varchar, time bigint);
  create table if not exists signed_in (id uinteger);
  create table if not exists maybe_devices (id uinteger);
`;
