import { join } from "node:path";
import { expect, test } from "vitest";
import * as wire from "../postgres-port/support.ts";
import { withPostgres } from "../support/postgres.ts";

const shop = wire.servedShop();

/** Each is sent to the port and to a real PostgreSQL. The names, types and bytes must be the same, as text and in binary. */
const VALUES = {
  smallint: ["-32768"],
  integer: ["2147483647"],
  bigint: ["-9223372036854775808", "12"],
  real: ["1.1", "1e6", "123456", "NaN"],
  "double precision": ["0.1", "1e15", "123456789012345", "0.00001", "-1.5e-300", "-Infinity", "0"],
  "numeric(38, 6)": ["0", "-0.00005", "10000", "12345678901234567890123.5", "0.5"],
  "numeric(9, 0)": ["120000"],
  boolean: ["true", "false"],
  text: ["", 'é "😀" \\'],
  date: ["2026-03-01", "0001-01-01", "12345-01-01", "infinity", "-infinity"],
  time: ["00:00:00", "23:59:59.00012"],
  timetz: ["01:02:03+05:30", "01:02:03-08"],
  timestamp: ["1999-12-31 23:59:59.5", "2026-03-01", "-infinity"],
  timestamptz: ["2026-07-01 00:00:00.000123+00", "2026-01-01", "1969-12-31 23:59:59.9+00", "infinity"],
  interval: ["0 days", "1 year 2 months 1 day 04:05:06.7", "-14 months 3 days", "-1 day 2 hours", "-100 hours"],
  uuid: ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
  json: ['{"a": [1, null]}'],
  "text[]": ["{}", '{a,"","b c","NULL",NULL,"\\"\\\\{,"}'],
  "integer[]": ["{1,NULL,-3}"],
  "timestamptz[]": ['{"2026-07-01 00:00:00+00"}'],
};

const TABLE = "(values (1, 'a_b'), (2, 'axb'), (4, null)) as t(n, s)";

/** These mean something else in DuckDB as they are written. Names and texts must be the same. */
const QUERIES = [
  "select 7 / 2, -7/2, 7.0::float / 2, 1::float / 3, 16777217::float f, 1.23456::numeric n, cast(0.00001 as decimal) > 0",
  `select count(*), max(n) + 1, min(n)::text, cast(max(s) as text), count(*) filter (where n > 1) as Big from ${TABLE}`,
  `select N, t.s, case when n > 1 then 1 end, n + 1 Next, s is distinct from 'x' as other, -n from ${TABLE} order by 1`,
  `select count from (select count(*) from ${TABLE}) as counted`,
  `select distinct on (s) s, row_number() over (order by s desc) from ${TABLE} order by s desc`,
  `select (sum(c) / 2)::float as half from (select count(*) as c from ${TABLE}) as counted`,
  `select s like 'a\\_b', s not ilike ('A' || '\\_') || '%', s like 'a_b', s like 'a!_b' escape '!' from ${TABLE} order by n`,
  `select n = any('{1,4}'::int[]), s = any('{axb}'), s ~ 'x', btrim(' x '), pg_catalog.lower('X') from ${TABLE} order by n`,
  `select extract(second from t)::float, (extract(dow from t) / 2)::float as half, date_part('milliseconds', t),
    cast(trunc(extract(quarter from t)) as integer) as quarter from (select timestamp '2026-03-02 10:00:01.5' as t) as one`,
  `select to_timestamp('2026-07-01 10:00:00.250000', 'YYYY-MM-DD HH24:MI:SS.US'), to_date('01/03/2026', 'dd/mm/yyyy'),
    to_char(timestamptz '2026-06-30 22:30:00+00', 'Dy, FMDD Mon YYYY "at" HH12:MI AM, IYYY-IW %'), to_timestamp(0)`,
  "select date_trunc('week', timestamptz '2026-03-01 23:30:00+00'), date '2026-03-05' - date '2026-03-01' as days",
  "select /* a /* nested */ comment; */ 'a;--b', $q$it's; /$q$, E'a\\'b' -- the end",
  `select s like '%' || case when s like 'a\\_%' then '\\_' else 'y' end || '%' as a, s like case when n > 0 then 'a\\_b' end as b,
    s like '{"a": "a_b"}'::json ->> 'a' as c, s like 'a' || n + 1 as d, s like text 'a\\_b' e from ${TABLE} order by n`,
  "select numeric '1.23456' as n, float '16777217' as f, 1.23456::float::dec as d, 1.23456::float::\"numeric\" as q",
  `select (100 * round(count(*)) / 8)::float as a, (trunc(max(n) + 1) / 2)::float as b, round(7 / 4.0, 1)::float as c from ${TABLE}`,
  `select d = '1.54', '1.54' > d, d in ('1.46', '2'), d between '1.46' and '1.49', d is distinct from '1.54', v = '1.50', v = '1.5',
    case d when '1.54' then 1 end, numeric '1.5' = d, d = '1.54'::numeric(2, 1) from (select 1.5 as d, '1.50' as v) as one`,
  `select t.s > '1.4' as late, sum(n::bigint) > '2.6' as a, avg(n) > '2.6' as b from ${TABLE} group by s > '1.4' order by 1`,
  "select 'd.daticulocale' as text from pg_am limit 1",
  "select (date '0001-01-01' - 1)::date as bc",
];

function fieldsIn(replies) {
  const { body } = replies.find(({ letter }) => letter === "T");
  const fields = [];
  for (let at = 2; at < body.length; at = body.indexOf(0, at) + 19) {
    const end = body.indexOf(0, at);
    fields.push({ name: body.toString("utf8", at, end), type: body.toString("hex", end + 7, end + 17) });
  }
  return fields;
}

async function ask(client, query, { values = [], oids = [], format = 0 } = {}) {
  const describe = wire.frame("D", Buffer.from("P"), "");
  const messages = [wire.parse("", query, oids), wire.bind("", "", values, format), describe, wire.execute("")];
  const replies = await client.send(...messages, wire.SYNC);
  const cells = wire.cellsIn(replies);
  const rows = replies.filter(({ letter }) => letter === "D").map((row) => wire.cellsIn([row]).map(String));
  return { fields: fieldsIn(replies), cells, rows };
}

test("the port answers as PostgreSQL does", () =>
  withPostgres(
    async ({ folder }) => {
      const real = new wire.RawClient(join(folder, ".s.PGSQL.5432"));
      await real.send(wire.startup("postgres", "postgres"));
      const port = await wire.RawClient.loggedIn(shop);
      const both = (...args) => Promise.all([ask(port, ...args), ask(real, ...args)]);

      for (const [type, values] of Object.entries(VALUES)) {
        const query = `select ${values.map((value, i) => `'${value}'::${type} as c${i}`).join(", ")}`;
        const [text, realText] = await both(query);
        expect.soft([text.fields, text.rows], query).toEqual([realText.fields, realText.rows]);
        const [binary, realBinary] = await both(query, { format: 1 });
        expect.soft(binary.cells, query).toEqual(realBinary.cells);

        // What PostgreSQL wrote goes back as parameters, in each format.
        const oids = realText.fields.map((field) => Number.parseInt(field.type.slice(0, 8), 16));
        const echo = `select ${values.map((_, i) => `$${i + 1}::${type}`).join(", ")}`;
        for (const [format, { cells }] of [realText, realBinary].entries())
          expect.soft((await ask(port, echo, { values: cells, oids, format })).cells, echo).toEqual(cells);
      }
      const [bytes, realBytes] = await both("select $1", { values: ["\\x005c41ff"], oids: [17] });
      expect(bytes).toEqual(realBytes);

      for (const query of QUERIES) {
        const [ours, theirs] = (await both(query)).map(({ fields, rows }) => [fields.map(({ name }) => name), ...rows]);
        expect.soft(ours, query).toEqual(theirs);
      }
      await real.end();
    },
    { timezone: wire.ZONE },
  ));
