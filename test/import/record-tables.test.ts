import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import sql from "sql-template-tag";
import { expect, test } from "vitest";
import { describeReport } from "../../src/sources/files/job/report.ts";
import { recordsOf } from "../collector/harness.ts";
import { group, track } from "../support/calls.ts";
import { withDuckDb } from "../support/duckdb.ts";
import { jsonLines, withTempProject } from "../support/temp-project.ts";
import { workbook } from "./workbook.ts";

function withTables(use) {
  return withTempProject({ threads: 1 }, (project, folder) => {
    const load = async (files, options) => {
      for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
      return project.import(
        Object.keys(files).map((name) => ({ name, path: join(folder, name) })),
        options,
      );
    };
    /** By key. */
    const records = async (property) => {
      const { people } = await project.query({ kind: "people", unit: { property } });
      return Object.fromEntries(people.map(({ key, properties }) => [key, properties]));
    };
    return use({ project, folder, load, records });
  });
}

test("a newer table updates and empties values, the same one changes nothing, and a later call wins", () =>
  withTables(async ({ project, load, records }) => {
    const options = { records: "group_id" };
    const first = { "a.csv": "id,tier,seats,updated_at\nacme,tin,5,2020-01-01\nzed,tin,1,2020-01-01" };
    await project.ingest([group("ann", "acme", 0, { tier: "old", owner: "ann" })]);
    expect(await load(first, { ...options, dryRun: true })).toMatchObject({ id: null, records: 2 });
    expect(describeReport(await load(first, options))).toEqual([
      "a.csv: CSV, 2 rows",
      "  key        id (for the property group_id)",
      "  time       the time of this import (for every row)",
      "  properties tier, seats, updated_at",
      "Stored 2 records as import 1.",
    ]);

    const { warnings } = await load({ "b.csv": "Account ID;Tier;seats\nacme;gold;\n" }, { records: "Group ID" });
    expect(warnings).toEqual([
      'The records are stored under "group_id", as the project spells it.',
      'The column "Tier" is stored as "tier", as the project spells it.',
    ]);
    const acme = { tier: "gold", owner: "ann", updated_at: "2020-01-01" };
    const zed = { tier: "tin", seats: 1, updated_at: "2020-01-01" };
    expect((await load(first, options)).files[0].skipped).toMatch(/already imported, as import 1/);
    await load({ "c.csv": "id,tier\nacme,ancient" }, { ...options, at: "2019-01-01" });
    expect(await records("group_id")).toEqual({ acme, zed });

    await project.ingest([{ type: "group", groupId: "zed", traits: { tier: "live" } }]);
    await project.undoImport(2);
    expect(await records("group_id")).toEqual({
      acme: { ...acme, tier: "tin", seats: 5 },
      zed: { ...zed, tier: "live" },
    });
    expect(await project.imports()).toMatchObject([{ records: 2, events: 0 }, { undone: true }, { records: 1 }]);
  }));

test("a table that was read with the wrong key is replaced, and undoing brings that back", () =>
  withTables(async ({ project, load }) => {
    const file = { "a.csv": "id,code\nacme,A1" };
    const keys = async () => (await recordsOf(project)).map(([unit, key]) => `${unit} ${key}`);
    await load(file, { records: "company" });
    await expect(load(file, { records: "company", key: "code" })).rejects.toMatchObject({ code: "read_differently" });
    const { id } = await load(file, { records: "company", key: "code", replaceEarlier: true });
    expect(await keys()).toEqual(["company A1"]);
    await project.undoImport(id);
    expect(await keys()).toEqual(["company acme"]);
  }));

test("keys get the text that events have, in every format", () =>
  withTables(async ({ project, folder, load, records }) => {
    await project.ingest([1, "007", 7, 2.5, "12345678901234567890"].map((item) => track("ann", "view", 0, { item })));
    await load(
      { "items.csv": "item,a\n1.0,one\n007,bond\n 7 ,seven\n2.50,half\n12345678901234567890,long" },
      { records: "item" },
    );
    const lines = [
      { sku: 1, b: { c: true }, a: null },
      { sku: "007", tags: ["x"] },
    ];
    await load({ "items.jsonl": jsonLines(lines) }, { records: "item" });
    await load(
      {
        "items.xlsx": workbook({
          Items: [
            ["Item ID", "a"],
            [2.5, "sheet"],
          ],
        }),
      },
      { records: "item" },
    );
    const path = join(folder, "items.parquet");
    await withDuckDb((db) => db.run(sql`copy (select 7.0::double as code, null::varchar as a, 3 as n) to ${path}`));
    await project.import(path, { records: "item", key: "code" });
    expect(await records("item")).toEqual({
      1: { "b.c": true },
      "007": { a: "bond", tags: ["x"] },
      7: { n: 3 },
      2.5: { a: "sheet" },
      "12345678901234567890": { a: "long" },
    });
  }));

test("a key finds events that were sent with its text and events from a table, whichever came first", () =>
  withTables(async ({ project, load, records }) => {
    const keys = ["1.10", "2.50", "3.0", "007", "7", "1e3", "1000", "12345678901234567890", "TRUE", "9.90"];
    const table = (unit) => `${unit},label\n${keys.map((key) => `${key},is ${key}`).join("\n")}`;
    const events = (unit) =>
      `user_id,time,event,${unit}\n${keys.map((key) => `u,2024-01-01,${unit},${key}`).join("\n")}`;
    const send = (unit) => project.ingest(keys.map((key) => track("u", unit, 0, { [unit]: key })));
    const labels = async (unit) => {
      const breakdown = [{ property: "label", of: unit }];
      const { groups } = await project.query({ kind: "trend", metrics: [unit], breakdown });
      return Object.fromEntries(groups.map(({ key, metrics }) => [key[0], metrics[0].total]));
    };
    const each = (count) => Object.fromEntries(keys.map((key) => [`is ${key}`, count]));
    const steps = {
      sent: send,
      table: (unit) => load({ [`${unit}-events.csv`]: events(unit) }, { source: unit }),
      records: (unit) => load({ [`${unit}.csv`]: table(unit) }, { records: unit }),
      selected: (unit) => load({ [`${unit}.csv`]: table(unit) }, { records: unit, select: "from file" }),
    };
    const orders = [
      ["a", ["sent", "selected"], 1, keys.length],
      ["b", ["table", "records"], 1, keys.length],
      ["c", ["records", "table", "sent"], 2, keys.length],
      ["d", ["sent", "table", "records"], 2, keys.length + 5],
    ];
    for (const [unit, order, count, listed] of orders) {
      for (const step of order) await steps[step](unit);
      expect(await labels(unit), order.join()).toEqual(each(count));
      expect(Object.keys(await records(unit)), order.join()).toHaveLength(listed);
    }

    await project.ingest([1.1, "1.10", "2.5"].map((part) => track("u", "part", 0, { part })));
    await load({ "parts.csv": "part,label\n1.1,first\n1.10,tenth" }, { records: "part" });
    await load({ "more.csv": "part,label\n1.10,changed\n2.50,fiftieth" }, { records: "part" });
    expect(await records("part")).toEqual({
      ...{ "1.1": { label: "first" }, "1.10": { label: "changed" } },
      ...{ "2.5": {}, "2.50": { label: "fiftieth" } },
    });
    expect((await load({ "names.csv": "id,label\nBolt,x" }, { records: "part" })).warnings).toEqual([
      expect.stringContaining('any of these keys, such as "Bolt". The property "part" has values such as "1.1".'),
    ]);
  }));

test("a key says nothing about the decimal mark, and needs none", () =>
  withTables(async ({ load, records }) => {
    const options = { records: "part" };
    await expect(load({ "a.csv": "id;seats\n1.10;1.200" }, options)).rejects.toMatchObject({
      code: "ambiguous_number",
    });
    await load({ "b.csv": "id;seats;price\n1.10;1.200;10,5", "c.csv": "id;name\n1.234;x\n5,678;y" }, options);
    expect(await records("part")).toEqual({
      "1.10": { seats: 1_200, price: 10.5 },
      "1.234": { name: "x" },
      "5,678": { name: "y" },
    });
  }));

test("a table of records loses its IP addresses and user agents, in its rejects too", () =>
  withTables(async ({ project, load, records }) => {
    const files = {
      "a.csv":
        "id,IP,User Agent,tier\na,203.0.113.7,curl/8.1,gold\n,203.0.113.8,curl/8.1,tin\nc,x,203.0.113.9,Mozilla/5.0,tin",
      "b.jsonl": jsonLines([
        { id: "b", ip: "203.0.113.7", headers: { "user-agent": "curl/8.1" }, user_agent_type: "bot" },
        { ip: "203.0.113.8", user_agent_type: "bot" },
      ]),
    };
    const { warnings } = await load(files, { records: "org", skipBadRows: true });
    expect(warnings[0]).toContain('Left out IP, "User Agent"');
    expect(await records("org")).toEqual({ a: { tier: "gold" }, b: { user_agent_type: "bot" } });
    const rejects = await project.rejects();
    expect(rejects.total).toBe(3);
    expect(JSON.stringify(rejects)).not.toMatch(/203\.0|curl|Mozilla/);
  }));

test("Mixpanel's profiles are refused as people if they are a unit's keys, or show too few signs of people", () =>
  withTables(async ({ project, load, records }) => {
    const profiles = (ids, $properties = { plan: "gold" }) =>
      jsonLines(ids.map(($distinct_id) => ({ $distinct_id, $properties })));
    const event = (distinct_id, more) => ({ event: "pay", properties: { distinct_id, time: 1_704_067_200, ...more } });
    const events = {
      "events.jsonl": jsonLines([
        event("ann", { company: ["acme"], invited: "bob", team_id: 1 }),
        event("cat", { company: ["beta", "cat"], invited: "dan", team_id: 2 }),
      ]),
    };
    const groups = { "groups.json": profiles(["acme", "beta", "idle"]) };
    const refusal = { code: "ambiguous_profiles", message: expect.stringContaining("--records company,") };
    const unclear = { code: "ambiguous_profiles", message: expect.stringContaining("of people or of groups") };
    const contact = { $email: "billing@example.com" };
    await expect(load(groups, {})).rejects.toMatchObject(unclear);
    await expect(load({ "contacts.json": profiles(["acme"], contact) }, {})).rejects.toMatchObject(unclear);
    await expect(load({ ...groups, ...events }, {})).rejects.toMatchObject(refusal);
    await load(events, {});
    await expect(load(groups, {})).rejects.toMatchObject(refusal);
    await expect(load({ "shared.json": profiles(["acme", "beta", "cat"]) }, {})).rejects.toMatchObject(refusal);
    await expect(load({ "shops.json": profiles(["north", "south", "cat"]) }, {})).rejects.toMatchObject(unclear);
    await load({ "numbered.jsonl": jsonLines([event("1"), event("2"), event("3")]) }, {});
    for (const teams of [profiles([1, 2]), profiles([1, 2], contact)])
      await expect(load({ "teams.json": teams }, {})).rejects.toThrow("--records team_id,");
    await project.ingest([group("", "eton", 0, { a: 1 })]);
    await expect(load({ "schools.json": profiles(["eton"]) }, {})).rejects.toThrow("--records group_id,");

    await expect(load({ "invited.json": profiles(["bob", "dan"]) }, {})).rejects.toMatchObject(unclear);

    const people = [
      profiles(["cat", "ann", "bob"]),
      profiles(["bob", "dan", "eve"], { $os: "Linux" }),
      profiles(["ann", "bob", "dan"], { $email: "a@example.com" }),
      profiles([1, 2, 3]),
      profiles([1, 2, 4], { $first_name: "Ann" }),
    ];
    for (const text of people)
      expect(await load({ "people.json": text }, { dryRun: true })).toMatchObject({ profiles: 3 });
    expect(await load(groups, { people: true, dryRun: true })).toMatchObject({ profiles: 3 });
    await load(groups, { records: "company" });
    expect((await records("company")).acme).toEqual({ plan: "gold" });
  }));

test("of several rows for a key the last counts, unless they have times", () =>
  withTables(async ({ load, records }) => {
    const files = { "1.csv": "id,tier\na,z\nb,z\na,first\nc,same", "2.csv": "id,tier\nb,second\nc,same" };
    expect((await load(files, { records: "org" })).warnings).toEqual([
      '1.csv has several rows for 1 key, such as "a". Only the last row of each counts.',
      "Some keys are in several files. Where those differ, the last file counts.",
    ]);
    const history = { "3.csv": "id,tier,since\nd,new,2024-02-01\nd,old,2024-01-01" };
    expect((await load(history, { records: "org", time: "since" })).warnings).toEqual([]);
    const tiers = Object.values(await records("org")).map(({ tier }) => tier);
    expect(tiers).toEqual(["first", "second", "same", "new"]);
  }));

test("bad tables and options are refused by their cause, and bad rows can be kept aside", () =>
  withTables(async ({ project, load }) => {
    const rows = "company,tier\nacme,gold\n,tin\n1.23E+11,tin\n,\n";
    const refusals = [
      [rows, {}, 'line 3, column "company", value "": The row has no key.'],
      ["name,tier\nAcme,gold", {}, "Found no column with the key: pass --key COLUMN."],
      ["id,key,tier\nx,y,gold", {}, "the key could be in id or key. Pass --key with one of them."],
      ["company\nacme", {}, "has no column beside its key"],
      [`company,bio\nacme,${"x".repeat(17_000)}`, {}, `The property "bio" of "acme" is over 16 KB`],
      [rows, { user: "company" }, "--records cannot be used with --user."],
      [rows, { records: undefined, key: "company" }, "--key is only for --records."],
    ];
    for (const [text, options, message] of refusals)
      await expect(load({ "t.csv": text }, { records: "company", ...options })).rejects.toThrow(message);
    const summed = await load({ "t.csv": "id,seats\na,1\nTotal,1" }, { records: "company", dryRun: true });
    expect(summed.warnings).toEqual([expect.stringContaining('the last row has the key "Total"')]);
    expect(await project.imports()).toEqual([]);

    await project.ingest([track("ann", "view", 0, { compny: "acme" })]);
    expect(await load({ "t.csv": rows }, { records: "company", skipBadRows: true })).toMatchObject({
      ...{ records: 1, rejects: 2 },
      warnings: ['No event or person has the property "company" yet. Did you mean "compny"?'],
    });
    expect(await recordsOf(project)).toEqual([["company", "acme", { tier: "gold" }]]);
  }));

test("a table that a backfill has replaced can be imported again, until the backfill is undone", () =>
  withTables(async ({ project, load, records }) => {
    const options = { records: "org", source: "crm", at: "2024-01-01" };
    const first = { "1.csv": "id,tier\na,tin" };
    await load(first, options);
    const { id } = await load({ "2.csv": "id,tier\nb,gold" }, { ...options, replace: "2024-01-01" });
    expect(await records("org")).toEqual({ b: { tier: "gold" } });
    expect(await load(first, { ...options, dryRun: true })).toMatchObject({ records: 1 });
    await project.undoImport(id);
    expect((await load(first, options)).files[0].skipped).toMatch(/already imported/);
  }));

test("one table can describe companies and their parents, and a property that only records have is pointed out", () =>
  withTables(async ({ project, load }) => {
    await project.ingest([track("ann", "visit", 0, { company: "acme" })]);
    const files = { "accounts.csv": "id,parent,region\nacme,beta,\nbeta,,EU\n" };
    await load(files, { records: "company" });
    expect(await load(files, { records: "parent", key: "id" })).toMatchObject({ records: 2, warnings: [] });
    const by = (dimension) =>
      project.query({ kind: "trend", metrics: ["visit"], unit: "company", breakdown: [dimension] });
    const { groups } = await by({ property: "region", of: { property: "parent", of: "company" } });
    expect(groups.map(({ key }) => key)).toEqual([["EU"]]);
    expect((await by("region")).warnings.map(({ message }) => message)).toEqual([
      'No event has the property "region". The records have it, as "region of company".',
    ]);
  }));
