import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder, open, restore } from "../../src/index.ts";
import { factsOfMessage } from "../../src/sources/protocols/message.ts";
import { ignoredBy, recordsOf } from "../collector/harness.ts";
import { DAY, group, track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { withLake } from "../support/lake.ts";
import { filesWith } from "../support/stored-text.ts";
import { withTempFolder, withTempProject, writeCalls } from "../support/temp-project.ts";

/** Every value of the record to erase has this in it. */
const MARK = "Zelda";
const ACME = { unit: "company", key: "acme" };
const OTHERS = [
  ["group_id", "acme2", { owner: "bob" }],
  ["team", "acme", { owner: "cat" }],
];

const owners = async (project) => {
  const breakdown = [{ property: "owner", of: { property: "group_id" } }];
  const { groups } = await project.query({ kind: "trend", metrics: [{}], breakdown });
  return groups.map(({ key, metrics }) => [...key, metrics[0].total]);
};

test("an erased record leaves no byte, stays out of restores and old input, and begins again with a new write", () =>
  withTempFolder(async (path) => {
    const folder = await Folder.open(join(path, "data"), { threads: 1 });
    try {
      await folder.addProject("default");
      const project = folder.project("default");
      const send = (...calls) => {
        const arrival = { receivedAt: Date.now(), timezone: "UTC" };
        return project.write(factsOfMessage(Buffer.from(JSON.stringify(calls)), arrival), "kafka");
      };
      const live = [
        group("", "acme", DAY, { old: "Zelda-old" }),
        { type: "group", groupId: "acme", messageId: "undated", traits: { note: "Zelda-note" } },
        { type: "group", groupId: "acme", timestamp: "never", traits: { note: "Zelda-rejected" } },
      ];
      await send(...live, track("ann", "view", 0, { group_id: "acme" }), { type: "track", properties: { id: "acme" } });
      await send({ $group_key: "team", $group_id: "acme", $set: { owner: "cat" } });
      const trashing = await writeCalls(path, "backfill.jsonl", [group("", "acme", DAY, { new: "Zelda-new" })]);
      const backfill = await project.import(trashing, { source: "kafka", replace: "2024-01-02" });
      const table = join(path, "accounts.csv");
      await writeFile(table, "id,owner\nacme,Zelda\nacme2,bob\nacme,Zelda,Zelda-too-wide\n");
      const load = (more = {}) => project.import(table, { records: "company", skipBadRows: true, ...more });
      const { id } = await load();
      await project.definitions.apply({ properties: { group_id: { aliases: ["company"] } } });
      await folder.backup(join(path, "backup"));
      expect(await owners(project)).toEqual([["Zelda", 1]]);

      const counts = { unit: "group_id", key: "acme", properties: 4, writes: 4, rejects: 2 };
      expect(await project.eraseRecord({ ...ACME, dryRun: true })).toEqual({ ...counts, dryRun: true });
      expect(await filesWith(join(path, "data"), MARK)).not.toEqual([]);
      expect(await project.eraseRecord(ACME)).toEqual({ ...counts, dryRun: false });
      expect(await filesWith(join(path, "data"), MARK)).toEqual([]);
      expect(await owners(project)).toEqual([[null, 1]]);
      expect((await project.rejects()).total).toBe(1);
      expect((await project.imports()).at(-1)).toMatchObject({ records: 1, rejects: 0 });
      await expect(project.eraseRecord(ACME)).rejects.toMatchObject({ code: "unknown_record" });

      expect(await restore(join(path, "backup"), join(path, "restored"))).toMatchObject({ erasedRecords: 1 });
      expect(await filesWith(join(path, "restored"), MARK)).toEqual([]);
      const restored = await open(join(path, "restored"), { threads: 1 });
      expect(await recordsOf(restored).finally(() => restored.close())).toEqual(OTHERS);

      await project.undoImport(backfill.id);
      await project.undoImport(id);
      await send(...live);
      await project.import(trashing);
      expect((await load()).warnings.join(" ")).toContain("Left out 1 value of erased records. To begin");
      expect(await ignoredBy(project, "kafka")).toMatchObject({ "old data of erased records": 2 });
      expect(await recordsOf(project)).toEqual(OTHERS);
      expect((await project.rejects()).total).toBe(1);

      await send({ type: "group", groupId: "acme", messageId: "later", traits: { owner: "dan" } });
      expect(await owners(project)).toEqual([["dan", 1]]);
      await load({ at: new Date(Date.now() + 1_000).toJSON() });
      expect(await owners(project)).toEqual([["Zelda", 1]]);
    } finally {
      await folder.close();
    }
  }));

test("erasing a record takes its own rejects, and none that only has its key somewhere", () =>
  withTempProject({ threads: 1 }, async (project, path) => {
    const load = async (name, text, options = {}) => {
      await writeFile(join(path, name), text);
      await project.import(join(path, name), { records: "company", skipBadRows: true, source: name, ...options });
    };
    const never = { timestamp: "never", $time: "never", time: "never" };
    const callsOf = (key, traits, type = "company") => [
      { $group_key: type, $group_id: key, $set: traits, ...never },
      { $group_key: type, $group_id: key, $set: { note: `${traits.note}${"x".repeat(17_000)}`, seats: 15 } },
      {
        event: "$groupidentify",
        distinct_id: "d",
        properties: { $group_type: type, $group_key: key, $group_set: traits },
        ...never,
      },
      {
        event_type: "$groupidentify",
        device_id: "device",
        groups: { [type]: key },
        group_properties: traits,
        ...never,
      },
    ];
    const [its, other] = [{ note: MARK }, { note: "other", seats: 15, parent: "15" }];
    const messages = [
      ...[...callsOf(15, its), ...callsOf("16", other), ...callsOf("15", other, "team")],
      { type: "group", traits: { ...its, long: "x".repeat(5_000) }, groupId: "15", ...never },
      { type: "group", traits: other, groupId: "16", ...never },
      { type: "track", userId: "ann", groupId: "15", properties: { type: "group" } },
    ].map((call) => JSON.stringify(call));
    messages.push(
      `{"type":"group","groupId":15,"traits":{"note":"${MARK}`,
      '{"type":"group","groupId":16,"traits":{"seats":15,',
    );
    const arrival = { receivedAt: Date.now(), timezone: "UTC" };
    await project.write(
      messages.flatMap((text) => factsOfMessage(Buffer.from(text), arrival)),
      "kafka",
    );

    await load("first.csv", `id,name,seats\n14,a,1\n13,a,1\n12,a,1\n15,${MARK},1,2\n16,b,15,2\n,c,15\n`);
    const fine = "a,14,1\n".repeat(6);
    await load("second.csv", `name,id,seats\n${fine}${MARK}, Inc,15,3\nb,16,15,3\nb, Inc,16,15\n"${MARK},15,3\n`);
    await load("third.jsonl", `{"id":14,"a":1}\n{"id":15,"a":"${MARK}",}\n{"id":16,"a":15,}\n`);
    await load("dated.csv", `id,a,at\n14,1,2024-01-01\n15,${MARK},never\n16,15,never\n`, { time: "at" });
    await load("teams.csv", "id,a\n14,1\n13,1\n15,1,2\n", { records: "team" });
    const profile = (id, more) => JSON.stringify({ $distinct_id: id, $properties: { ...more, $last_seen: "never" } });
    await load("mixpanel.jsonl", `${profile("15", its)}\n${profile("16", other)}\n`);
    await load("selected.csv", "a,id\n1,14\n1,13\n15,16,2\n", { select: "from file" });
    await project.definitions.apply({
      properties: { company: { aliases: ["group_id", "$groups.company", "groups.company"] } },
    });

    const raws = async () => (await project.rejects({ limit: 100 })).rejects.map(({ raw }) => raw);
    const others = (await raws()).filter((raw) => !raw.includes(MARK));
    expect(others).toHaveLength(20);
    expect(await project.eraseRecord({ unit: "company", key: 15 })).toMatchObject({
      rejects: 12,
      warnings: [expect.stringContaining('"15" is also in 1 rejected row whose key is not known')],
    });
    expect(await raws()).toEqual(others);
  }));

test("a record goes from the lake at once, and a person's erasure leaves their company's", () =>
  withLake({ graceMs: 60_000 }, async ({ project, path }) => {
    await project.ingest([group("ann", "acme", 0, { owner: MARK }), track("bob", "view", 0, { group_id: "acme" })]);
    await project.erase({ userIds: ["ann"] });
    expect(await owners(project)).toEqual([[MARK, 1]]);
    expect(await filesWith(join(path, "lake"), MARK)).not.toEqual([]);
    await project.eraseRecord({ unit: "group_id", key: "acme" });
    expect(await filesWith(path, MARK)).toEqual([]);
    expect(await owners(project)).toEqual([[null, 1]]);
  }));

test("the command imports a table of records, and erases one", () =>
  withShell(async (shell) => {
    await writeFile(join(shell.folder, "items.csv"), "sku,category\n1,shoes\n2,hats\n");
    await shell.json(`import ${join(shell.folder, "items.csv")} --records item`);
    expect((await shell.run("imports")).stdout).toMatch(/profiles +records +rejects.*\n.* 0 +2 +0 /);
    expect((await shell.run("erase --record item=1 --dry-run")).stdout).toContain(
      'This would erase the record "1" of "item", with 1 write of 1 property and 0 rejects.',
    );
    expect(await shell.json("erase --record item=1")).toMatchObject({ writes: 1, dryRun: false });
    expect((await shell.run("erase --record itme=2")).stderr).toContain('Did you mean "item"?');
    expect((await shell.run("erase --record item=2 --user ann")).stderr).toContain("Say whom to erase");
  }));
