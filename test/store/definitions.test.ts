import { join } from "node:path";
import { expect, test } from "vitest";
import { personIdOf } from "../model/identity.ts";
import { group, identify, journey, track } from "../support/calls.ts";
import { withLibraryProject } from "../support/library-project.ts";
import { filesWith } from "../support/stored-text.ts";
import { withTempProject } from "../support/temp-project.ts";

const SIGNUP = { aliases: ["Sign Up"], description: "An account was made" };
const JOINED = { filters: [{ did: "signup", ever: true }] };
const DEFINITIONS = { events: { signup: SIGNUP }, segments: { joined: JOINED } };
const CALLS = [track("ann", "signup"), track("bob", "Sign Up"), track("cy", "view")];

const count = async (project, metric, options) =>
  (await project.query({ kind: "trend", metrics: [metric], ...options })).metrics[0].total;
const summary = ({ changes }) => changes.map(({ kind, name, change }) => `${change} ${kind} ${name}`);

const withCalls = (calls, use) =>
  withTempProject({ threads: 1 }, async (project, folder) => {
    await project.ingest(calls);
    await use(project, folder);
  });

test("apply replaces all definitions and update those that it names, and each holds at once", () =>
  withCalls(CALLS, async (project) => {
    const { definitions } = project;
    expect(await count(project, "signup")).toBe(1);
    expect(summary(await definitions.apply(DEFINITIONS))).toEqual(["added event signup", "added segment joined"]);
    expect(await definitions.get()).toEqual({ definitions: DEFINITIONS, revision: 1, authorship: expect.any(Array) });
    expect(await count(project, "signup")).toBe(2);
    expect(await definitions.apply(DEFINITIONS)).toMatchObject({ changes: [], revision: 1 });

    const leaveOut = [{ segment: "joined" }];
    const updated = await definitions.update({ events: { signup: null }, leaveOut });
    expect(summary(updated)).toEqual(["removed event signup", "added leaveOut Left out"]);
    expect(await definitions.get()).toEqual({
      definitions: { segments: { joined: JOINED }, leaveOut },
      revision: 2,
      authorship: expect.any(Array),
    });
    const all = { kind: "trend", metrics: [{}] };
    expect(await project.query(all)).toMatchObject({
      metrics: [{ total: 2 }],
      leftOut: [expect.stringContaining("joined")],
    });
    expect(await project.query({ ...all, everyone: true })).not.toHaveProperty("leftOut");

    await definitions.apply({});
    expect(await count(project, {})).toBe(3);
  }));

test("a dry run, a change from an old revision and one that breaks another definition all change nothing", () =>
  withCalls(CALLS, async (project) => {
    const { definitions } = project;
    await definitions.apply({ ...DEFINITIONS, leaveOut: [{ not: { segment: "joined" } }] }, { revision: 0 });
    const before = await definitions.get();

    const tried = await definitions.update({ events: { signup: null } }, { dryRun: true });
    expect(tried.changes).toMatchObject([{ change: "removed", usedBy: [{ name: "joined" }, { kind: "leaveOut" }] }]);
    await expect(definitions.apply({}, { revision: 0 })).rejects.toMatchObject({ code: "conflict" });
    await expect(definitions.update({ segments: { joined: null } })).rejects.toThrow('no segment "joined"');
    expect(await definitions.get()).toEqual(before);
    expect(await count(project, "signup")).toBe(2);
  }));

test("a named event or a computed property stays while another definition uses it", () =>
  withCalls(CALLS, async (project) => {
    const { definitions } = project;
    const isView = { cases: [{ if: { property: "event", scope: "builtin", op: "eq", value: "view" }, then: true }] };
    const looked = { selector: { filters: [{ property: "isView", op: "set" }] } };
    const leaveOut = [{ did: "looked", ever: true }];
    await definitions.apply({ properties: { isView }, events: { looked }, leaveOut });
    await expect(definitions.update({ events: { looked: null } })).rejects.toThrow('leaveOut uses the event "looked"');
    await expect(definitions.update({ properties: { isView: { description: "" } } })).rejects.toThrow(
      'The event "looked" uses the property "isView"',
    );
    await expect(project.events({ event: "looked" })).rejects.toThrow("is a named event");
    expect(await count(project, {})).toBe(2);

    await definitions.apply({ events: { looked: { aliases: ["view"] } }, leaveOut });
    expect(await count(project, {})).toBe(2);
  }));

test("a person's property is listed, searched and erased by under any of its names", () =>
  withCalls([identify("ann", 0, { email: "a@x.com" }), identify("bob", 0, { mail: "b@x.com" })], async (project) => {
    await project.definitions.apply({ properties: { email: { aliases: ["mail"] } } });
    const emails = async () =>
      (await project.query({ kind: "people", properties: ["email"] })).people.map((one) => one.properties.email).sort();
    expect(await emails()).toEqual(["a@x.com", "b@x.com"]);
    expect((await project.searchPeople({ text: "b@x", property: "email" })).people).toMatchObject([
      { userIds: ["bob"] },
    ]);
    await project.erase({ where: { property: "email", value: "b@x.com" } });
    expect(await emails()).toEqual(["a@x.com"]);
  }));

test("uses are found through aliases and other definitions, and a name that the project lacks is pointed out", () =>
  withCalls(CALLS, async ({ definitions, saved }) => {
    const isNew = { cases: [{ if: { segment: "joined" }, then: true }] };
    const typo = { filters: [{ did: "veiw", ever: true }] };
    const { warnings } = await definitions.apply({
      ...DEFINITIONS,
      properties: { isNew },
      segments: { joined: JOINED, typo },
    });
    expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining('"veiw"')]);

    const users = async (kind, name) => (await definitions.uses({ kind, name })).map((use) => use.name).sort();
    expect(await users("event", "signup")).toEqual(["isNew", "joined"]);
    expect(await users("event", "Sign Up")).toEqual(expect.arrayContaining(["isNew", "joined"]));
    expect(await users("segment", "typo")).toEqual([]);

    const report = { question: { kind: "trend", metrics: ["view"] }, display: { segments: [null, "typo"] } };
    await saved.addQuestion({ name: "Side by side", report });
    expect(await users("segment", "typo")).toEqual(["Side by side"]);
  }));

test("units outlast other changes, use their property and their title, and have their records' names listed", () =>
  withCalls(
    [group("ann", "acme", 0, { label: "Acme", tier: "gold" }), group("bob", "beta", 0, { tier: "gold" }), ...CALLS],
    async (project) => {
      const { definitions } = project;
      expect(await project.recordNames()).toEqual([{ name: "group_id", properties: ["tier", "label"] }]);
      const units = { group_id: { scope: "person", title: "label" } };
      const added = await definitions.apply({ units: { ...units, grup_id: { scope: "person" } } });
      expect(added.warnings.map(({ message }) => message)).toEqual([expect.stringContaining('"grup_id"')]);
      const removed = await definitions.update({ units: { grup_id: null } });
      expect(removed.changes).toEqual([{ kind: "unit", name: "grup_id", change: "removed", usedBy: [] }]);

      const unit = { property: "group_id", scope: "person" };
      const gold = { unit, filters: [{ property: "tier", of: unit, op: "eq", value: "gold" }] };
      await definitions.update({ segments: { gold }, properties: { company: { aliases: ["group_id"] } } });
      expect((await definitions.get()).definitions.units).toEqual(units);
      const users = async (kind, name) =>
        (await definitions.uses({ kind, name })).map((use) => `${use.kind} ${use.name}`);
      expect(await users("property", "company")).toEqual(["segment gold", "unit group_id"]);
      expect(await users("property", "label")).toContain("unit group_id");
      expect(await users("property", "tier")).toEqual(["segment gold"]);
      expect(await users("unit", "company")).toEqual(["segment gold"]);
    },
  ));

test("names that look alike are suggested, most used first, until they are merged", () =>
  withCalls(
    [
      ...journey("ann", "sign_up sign_up SignUps step_1 step_2 like link"),
      ...[{ order_id: 1 }, { order_id: 2 }, { orderId: 3 }].map((properties) => track("ann", "pay", 0, properties)),
    ],
    async ({ definitions }) => {
      expect(await definitions.lookalikes()).toEqual({
        events: [["sign_up", "SignUps"]],
        properties: [["order_id", "orderId"]],
      });
      await definitions.apply({
        events: { sign_up: { aliases: ["SignUps"] } },
        properties: { order_id: { aliases: ["orderId"] } },
      });
      expect(await definitions.lookalikes()).toEqual({ events: [], properties: [] });
    },
  ));

test("definitions and the start of the week outlast a restart, and come back from a backup", () =>
  withLibraryProject({ threads: 1 }, async (library) => {
    await library.ingest(CALLS);
    await library.define(DEFINITIONS);
    await library.setWeekStart("sunday");
    const { authorship } = await library.project.definitions.get();
    for (const move of ["reopen", "moveToBackup"]) {
      await library[move]({ threads: 1 });
      expect(await library.project.definitions.get(), move).toEqual({
        definitions: DEFINITIONS,
        revision: 1,
        authorship,
      });
      const answer = await library.query({ kind: "trend", metrics: ["signup"], interval: "week" });
      expect(answer, move).toMatchObject({ buckets: ["2023-12-31"], metrics: [{ total: 2 }] });
    }
  }));

test("an erasure leaves no byte of a person's ids in a segment's list", () =>
  withCalls(
    [track("zebra-user@zebra-phone", "view"), identify("zebra-user"), track("bob", "view")],
    async (project, folder) => {
      const personId = personIdOf(["user:zebra-user", "anonymous:zebra-phone"]);
      const listed = (...ids) => ({ segments: { picked: { filters: [{ ids }] } } });
      await project.definitions.apply(listed("zebra-user"));
      await project.definitions.apply(listed("zebra-user", "bob", "zebra-phone", personId));
      const picked = { filters: [{ segment: "picked" }] };
      expect(await count(project, picked)).toBe(2);

      const { definitions, revision } = await project.definitions.get();
      await project.erase({ userIds: ["zebra-user"], confirm: true });
      await expect(project.definitions.apply(definitions, { revision })).rejects.toMatchObject({ code: "conflict" });
      expect((await project.definitions.get()).definitions).toEqual(listed("bob"));
      expect(await count(project, picked)).toBe(1);
      expect(await filesWith(join(folder, "data"), "zebra")).toEqual([]);
    },
  ));
