import sql from "sql-template-tag";

export const QUARANTINE_SCHEMA = sql`
  create table if not exists quarantine (
    seq bigint, part integer, reason varchar, subject varchar, source varchar, received_at bigint, time bigint,
    user_id varchar, other_user_id varchar, anonymous_id varchar, fact varchar using compression zstd
  );
  create table if not exists blocked_names (name varchar, time bigint);
  create table if not exists signed_in (id uinteger);
`;
