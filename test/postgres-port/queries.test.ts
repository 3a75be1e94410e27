import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { postgresOptionsOf } from "../../src/cli/admin/postgres-options.ts";
import { VIEW_NAMES } from "../../src/query/sql.ts";
import { withShell } from "../support/cli.ts";
import { addToken, operatorOf } from "../support/team.ts";
import {
  bind,
  cellsIn,
  execute,
  frame,
  outline,
  parse,
  RawClient,
  SYNC,
  servedShop,
  textRows,
  ZONE,
} from "./support.ts";

const shop = servedShop();
const SLOW = "select count(*) from range(1000000000000) t(i) where hash(i) = 7";
const codeOf = (work) =>
  work.then(
    () => "no error",
    ({ code }) => code,
  );
const auditLog = async () => JSON.stringify(await shop.folder.audit.search("shop", { scope: "project", limit: 100 }));

afterAll(() => expect(shop.faults).toEqual([]));

test("pg gets rows of the right types, by simple and prepared queries", async () => {
  const client = await shop.connect();
  const { rows } = await client.query(
    "select time, event, revenue, gift, properties, [user_id] as ids from public.events where revenue = 10",
  );
  expect(rows).toEqual([
    {
      ...{ time: new Date("2026-03-02T09:00:00Z"), event: "purchase", revenue: 10, gift: true, ids: ["ann"] },
      properties: { revenue: "10", gift: "true", Plan: "pro" },
    },
  ]);
  const text = "select count(*), sum(revenue) from events where user_id = any($1) and time >= $2 and revenue > $3";
  const spent = async (...values) => (await client.query({ name: "spent", text, values })).rows;
  expect(await spent(["ann", 'a "b", c'], new Date("2026-03-01"), 9.5)).toEqual([{ count: "2", sum: 40.5 }]);
  expect(await spent(["ann", "bob"], new Date("2026-03-03"), 0)).toEqual([{ count: "2", sum: 55.5 }]);
  expect(await textRows(client, "select $1, $2::int", ["'; drop table events; --", null])).toEqual([
    ["'; drop table events; --", null],
  ]);
  expect(await textRows(client, "select max(time), max(time)::date from events")).toEqual([
    ["2026-03-04 00:30:00+01", "2026-03-04"],
  ]);
  const [none, shown] = await client.query("select event from events where false; show timezone;");
  expect([none.fields[0].name, none.rows, shown.rows]).toEqual(["event", [], [{ TimeZone: ZONE }]]);
  for (const view of VIEW_NAMES) await client.query(`select * from "public"."${view}" limit 1`);
  expect(await auditLog()).toContain("from public.events where revenue = ?");
});

test("writes, files and other projects are refused", async () => {
  const client = await shop.connect();
  const refusals = {
    "insert into events values (1)": "25006",
    "drop view events": "25006",
    'create local temporary table "#Tableau" (col integer)': "25006",
    "copy events to 'out.csv'": "0A000",
    "attach 'other.duckdb'": "0A000",
    "with gone as (delete from events returning 1) select 1": "42000",
    [`select * from read_text('${shop.path}/data/footfall.json')`]: "42000",
    "select * from other.public.events": "42P01",
    "select hush from events": "42000",
    "select current_setting('temp_directory') from events": "42000",
    "set role postgres": "0A000",
    // Even the catalogs' superuser has only files in memory.
    [`select set_config('session_authorization', 'postgres', true),
      query_to_xml($$select pg_read_file('${shop.path}/data/footfall.json')$$, true, true, '')`]: "58P01",
    "with gone as (delete from pg_class returning 1) select * from gone": "25006",
    "select * into pg_temp.copied from pg_class": "25006",
    [`select pg_read_file('${shop.path}/data/footfall.json')`]: "42501",
  };
  for (const [query, code] of Object.entries(refusals)) expect(await codeOf(client.query(query)), query).toBe(code);
  expect(await textRows(client, "select count(*) from events")).toEqual([["4"]]);

  expect(await codeOf(shop.connect({ database: "other" }))).toBe("3D000");
  expect(await codeOf(shop.connect({ password: shop.folder.keys("shop").write }))).toBe("28P01");
  expect(await codeOf(shop.connect({ password: await addToken(shop.folder, "viewer", "shop") }))).toBe("42501");
});

test("a parameter with no type keeps its fraction", async () => {
  const client = await shop.connect();
  const query = "select 1.5 < $1, coalesce($2, 0.0), count(*) > $3, max(event) = $4, $5::numeric(38, 20) from events";
  expect(await textRows(client, query, [1.54, 1.256, 3.6, "1.50", "0.12345678901234567891"])).toEqual([
    ["t", "1.256", "t", "f", "0.12345678901234567891"],
  ]);
});

test("a number in quotes is compared unrounded, and text in quotes as text", async () => {
  const client = await shop.connect();
  const query = `select count(*) = '4.4', count(*) > '3.6', '4.4' <= count(*), count(*) in ('3.6', '4.4'), max(event) > '4.4',
    count(*) = $1 from events`;
  expect(await textRows(client, query, [4])).toEqual([["f", "t", "f", "f", "t", "t"]]);
});

test("SIMILAR TO is refused, since DuckDB would match other rows", async () => {
  const client = await shop.connect();
  await expect(client.query("select count(*) from events where event similar to 'pur%'")).rejects.toThrow("Use LIKE");
});

test("the catalogs list one project's views, and nothing lasts in them", async () => {
  const client = await shop.connect();
  const tables =
    "select table_name from information_schema.tables where table_catalog = $1 and table_schema = 'public'";
  expect((await textRows(client, tables, ["shop"])).flat().sort()).toEqual([...VIEW_NAMES].sort());
  const types = `select attname, format_type(atttypid, atttypmod) from pg_attribute
    where attrelid = 'events'::regclass and attname in ('time', 'revenue', 'hush', 'properties') order by 1`;
  expect(await textRows(client, types)).toEqual([
    ["properties", "json"],
    ["revenue", "double precision"],
    ["time", "timestamp with time zone"],
  ]);
  await client.query("select set_config('search_path', 'nowhere', false)");
  const [[version]] = await textRows(client, "show server_version_num");
  expect(
    await textRows(client, "select current_setting('server_version_num'), current_setting('timezone'), current_schema"),
  ).toEqual([[version, ZONE, "public"]]);
  expect(await codeOf(client.query("select count(*) from events, pg_class"))).toBe("42P01");

  await client.query("set statement_timeout = 200");
  expect(await codeOf(client.query("select pg_sleep(60)"))).toBe("57014");
  const other = await shop.connect({ database: "other", password: shop.folder.keys("other").read });
  expect((await textRows(other, types)).map(([name]) => name)).toEqual(["hush", "properties", "time"]);
});

test("a revoked token ends its connection at the next query", async () => {
  const password = await shop.folder.tokens.add({ name: "bi", role: "analyst" }, operatorOf("shop"));
  const client = await shop.connect({ password });
  expect(await textRows(client, "select current_database()")).toEqual([["shop"]]);
  await shop.folder.tokens.revoke("bi", operatorOf("shop"));
  await expect(client.query("select 1")).rejects.toMatchObject({ code: "28P01", severity: "FATAL" });
});

test("a result past the limit is an error, and the rows that left are logged", async () => {
  const client = await shop.connect();
  expect((await client.query("select * from range(100000)")).rowCount).toBe(100_000);
  await expect(client.query("select * from range(100001)")).rejects.toThrow("over 100,000 rows");
  expect(await codeOf(client.query("select repeat('x', 1000) as wide from range(20000)"))).toBe("54000");
  expect(await auditLog()).toMatch(/Ran SQL that gave [\d,]+ rows: select repeat\(\?, \?\) as wide/);
});

test("settings and transactions", async () => {
  const client = await shop.connect({ options: "-c statement_timeout=2min" });
  const timeout = async () => (await textRows(client, "show statement_timeout"))[0][0];
  expect(await timeout()).toBe("120s");
  await client.query("begin; set local statement_timeout to 0");
  expect(await timeout()).toBe("600s");
  expect(await codeOf(client.query("select nothing"))).toBe("42000");
  expect(await codeOf(client.query("select 1"))).toBe("25P02");
  expect((await client.query("commit")).command).toBe("ROLLBACK");
  expect(await timeout()).toBe("120s");

  await client.query("set session timezone to 'America/New_York'; set extra_float_digits = 3; set datestyle = 'ISO'");
  const last = () => textRows(client, "select max(time), max(time)::date from events");
  expect(await last()).toEqual([["2026-03-03 18:30:00-05", "2026-03-03"]]);
  await client.query("set time zone default");
  expect(await last()).toEqual([["2026-03-04 00:30:00+01", "2026-03-04"]]);
  expect(await codeOf(client.query("set time zone '+02:00'"))).toBe("22023");
  expect(await codeOf(client.query("set client_encoding = 'LATIN1'"))).toBe("0A000");
  await client.query("set statement_timeout = '100ms'");
  expect(await codeOf(client.query(SLOW))).toBe("57014");
  await client.query("discard all");
  expect(await timeout()).toBe("120s");
});

test("a rollback to a savepoint undoes the settings since, and mends a failed transaction", async () => {
  const client = await shop.connect();
  const lastDay = async () => (await textRows(client, "select max(time)::date from events"))[0][0];
  await client.query(
    "begin; savepoint a; set time zone 'America/New_York'; savepoint b; set local time zone 'Asia/Tokyo'",
  );
  expect(await lastDay()).toBe("2026-03-04");
  expect(await codeOf(client.query("select nothing"))).toBe("42000");
  await client.query("rollback to savepoint b");
  expect(await lastDay()).toBe("2026-03-03");
  await client.query("release b; rollback to a; rollback to a");
  expect(await lastDay()).toBe("2026-03-04");
  expect(await codeOf(client.query("rollback to b"))).toBe("3B001");
});

test("portals and cursors give their rows in parts", async () => {
  const raw = await RawClient.loggedIn(shop);
  const opening = [parse("five", "select * from range(5)"), bind("p", "five"), execute("p", 2)];
  expect(outline(await raw.send(frame("Q", "begin")))).toBe("C Z");
  expect(outline(await raw.send(...opening, SYNC))).toBe("1 2 D D s Z");
  const rest = await raw.send(execute("p", 3), SYNC);
  expect([outline(rest), String(cellsIn(rest))]).toEqual(["D D D C Z", "2"]);
  await raw.send(frame("Q", "commit"));
  expect(outline(await raw.send(execute("p"), bind("p", "five"), SYNC))).toBe("34000 Z");
  expect(outline(await raw.send(parse("five", "select 1"), SYNC))).toBe("42P05 Z");
  expect(outline(await raw.send(bind("", "five", ["spare"]), SYNC))).toBe("08P01 Z");
  expect(outline(await raw.send(frame("Q", " ; "), SYNC))).toBe("I Z");

  const client = await shop.connect();
  await client.query('begin; declare "SQL_CUR1" cursor with hold for select * from range(5); commit');
  expect(await textRows(client, 'fetch 2 in "SQL_CUR1"')).toEqual([["0"], ["1"]]);
  expect(await textRows(client, 'fetch forward all from "SQL_CUR1"')).toEqual([["2"], ["3"], ["4"]]);
  expect(await codeOf(client.query('close "SQL_CUR1"; fetch "SQL_CUR1"'))).toBe("34000");
});

test("a statement whose columns have changed says so", async () => {
  const raw = await RawClient.loggedIn(shop);
  const describe = frame("D", Buffer.from("S"), "all");
  expect(outline(await raw.send(parse("all", "select * from people"), describe, SYNC))).toBe("1 t T Z");
  await shop.folder.project("shop").ingest([{ type: "identify", userId: "ann", traits: { city: "Bonn" } }]);
  expect(outline(await raw.send(bind("", "all", [], 1), execute(""), SYNC))).toBe("2 0A000 Z");
});

test("only the connection's own key cancels its query", async () => {
  const raw = await RawClient.loggedIn(shop);
  const cancel = (key) => new RawClient(shop.port).end(frame("", Buffer.from([4, 210, 22, 46]), key));
  const replies = raw.send(frame("Q", SLOW));
  await sleep(100);
  await cancel(Buffer.concat([raw.cancelKey.subarray(0, 4), Buffer.alloc(4)]));
  expect(await Promise.race([replies, sleep(100, "running")])).toBe("running");
  await cancel(raw.cancelKey);
  expect(outline(await replies)).toBe("57014 Z");
  expect(outline(await raw.send(frame("Q", "select 1")))).toBe("T D C Z");
});

test("wrong passwords count against the same limit as wrong keys over HTTP", async () => {
  for (let i = 0; i < 10; i++) await codeOf(shop.connect({ password: `guess ${i}` }));
  await expect(shop.connect({ password: "guess" })).rejects.toThrow("Too many failed attempts");
  const reply = await fetch(`${shop.server.url}/api/sql/views`, { headers: { authorization: "Bearer guess" } });
  expect(reply.status).toBe(429);
});

test("serve opens the port that it is given, and stops with a client on it", () =>
  withShell(async (shell) => {
    expect(postgresOptionsOf({ host: "127.0.0.1" })).toBeUndefined();
    expect(() => postgresOptionsOf({ postgresPort: 0, postgresTlsKey: "port.key" })).toThrow("Give both");
    const server = await shell.serve(["--postgres-port", "0"]);
    const { read: password } = await shell.json("keys");
    const port = /postgresql:\/\/127\.0\.0\.1:(\d+)\/default/.exec(server.stdout)[1];
    const client = await shop.connect({ port, database: "default", password });
    expect(await textRows(client, "select current_database()")).toEqual([["default"]]);
    expect(await server.stop()).toBe(0);
  }));
