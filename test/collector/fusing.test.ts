import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { alias, DAY, track } from "../support/calls.ts";
import { writeCalls } from "../support/temp-project.ts";
import { mixpanel, posthog, send, times, withProject } from "./outside.ts";

const JOINS = {
  $merge_dangerously: (from, to) => posthog("$merge_dangerously", to, { alias: from }),
  "PostHog's $create_alias": (from, to) => posthog("$create_alias", to, { alias: from }),
  alias: (from, to) => alias(from, to),
  $merge: (from, to) => mixpanel("$merge", { $distinct_ids: [from, to] }),
  "Mixpanel's $create_alias": (from, to) => mixpanel("$create_alias", { distinct_id: to, alias: from }),
};
const signIn = (from, to) => posthog("$identify", to, { $anon_distinct_id: from });
const mixpanelSignIn = (from, to) => mixpanel("$identify", { $identified_id: to, $anon_id: from });
const uuid = (i) => `0190a5b3-1111-4222-8333-${String(i).padStart(12, "0")}`;
const SHAPES = { star: () => 0, chain: (i) => i - 1, tree: (i) => i - (i & -i) };

const userIdsOf = async (project, id) => (await project.person(id)).userIds;

/** The most user ids that any person has. */
async function largestPerson(project) {
  const { people } = await project.searchPeople({ limit: 1_000 });
  return Math.max(...people.map(({ userIds }) => userIds.length));
}

test("999 merges onto one id leave 10 users in a person, and an admin takes in or throws away the rest", () =>
  withProject(async (project) => {
    await send(
      project,
      times(1_000, (i) => track(`${i + 1}`, "view")),
    );
    const merges = times(999, (i) => JOINS.$merge_dangerously(`${i + 2}`, "1"));
    expect(await send(project, merges, "posthog")).toMatchObject({ quarantined: 990 });
    await send(project, merges, "posthog");
    expect(await userIdsOf(project, "1")).toHaveLength(10);
    expect(await project.erase({ userIds: ["500"] })).toMatchObject({ events: 1, quarantined: 1 });

    const { counts, links } = await project.quarantine.list({ limit: 2 });
    expect(counts.links).toBe(989);
    expect(links[0]).toMatchObject({ kind: "merge", from: "1000", to: "1", source: "posthog" });
    expect(await project.quarantine.accept({ links: links.map(({ id }) => id) })).toMatchObject({ links: 2 });
    expect(await userIdsOf(project, "1")).toHaveLength(12);
    expect(await project.quarantine.discard({ links: "all", dryRun: true })).toMatchObject({ links: 987 });
    expect(await project.quarantine.discard({ links: "all" })).toMatchObject({ links: 987 });

    // What an admin let in may come again, and the person may still get devices.
    await send(project, [merges[998], alias("phone", "1"), signIn("anon-1", "1")], "posthog");
    expect(await project.quarantine.counts()).toEqual({ events: 0, links: 0, erasureRequests: 0 });
  }));

test.each(["Segment", "PostHog", "a file"])("no kind or shape of joins fuses users who came by %s", (origin) =>
  withProject(async (project, folder) => {
    const cases = Object.values(JOINS).flatMap((join) => Object.values(SHAPES).map((parentOf) => ({ join, parentOf })));
    if (origin !== "PostHog") cases.push({ join: signIn, parentOf: SHAPES.star });
    const users = cases.flatMap((_, n) => times(32, (i) => `user-${n}-${i}`));
    if (origin === "a file") {
      await writeFile(
        join(folder, "a.csv"),
        `user_id,event,time\n${users.map((id) => `${id},view,2024-01-01\n`).join("")}`,
      );
      await project.import(join(folder, "a.csv"));
    } else
      await send(
        project,
        users.map((id) => (origin === "Segment" ? track(id, "view") : posthog("view", id))),
      );

    // Several requests that share one commit.
    await Promise.all(
      cases.map(({ join, parentOf }, n) =>
        send(
          project,
          times(31, (i) => join(`user-${n}-${31 - i}`, `user-${n}-${parentOf(31 - i)}`)),
        ),
      ),
    );
    expect(await largestPerson(project)).toBe(10);
    await project.quarantine.accept({ links: "all" });
    for (const n of cases.keys()) expect(await userIdsOf(project, `user-${n}-0`)).toHaveLength(32);
  }),
);

test("a backdated or refused link cannot get round the limit, and a held alias leaves no trace", () =>
  withProject(async (project) => {
    await send(
      project,
      times(30, (i) => track(`u${i}`, "view")),
    );
    await send(
      project,
      times(30, (i) => alias(`u${i}`, `hub${i}`, 2 * DAY)),
    );
    await send(
      project,
      times(15, (i) => alias(`u${i}`, "early", DAY)),
    );
    await send(
      project,
      times(15, (i) => alias(`u${15 + i}`, "late", 3 * DAY)),
    );
    for (let i = 15; i < 30; i++) await project.unlink(`u${i}`, `hub${i}`);
    expect(await largestPerson(project)).toBeLessThanOrEqual(10);
    expect((await project.person("early")).anonymousIds).toEqual(["u0", "u1", "u2", "u3"]);
  }));

test.each([["alias"], ["$merge"]])("a join by %s that names users before they come is held once they do", (kind) =>
  withProject(async (project) => {
    const funnel = async () => (await project.query({ kind: "funnel", steps: ["view", "view"] })).steps[0].people;
    await send(project, [track("hub", "view"), ...times(30, (i) => JOINS[kind](`u${i}`, "hub"))]);
    await send(
      project,
      times(5, (i) => track(`u${i}`, "view")),
    );
    expect(await funnel()).toBe(1);
    for (const first of [5, 20])
      await send(
        project,
        times(first === 5 ? 15 : 10, (i) => track(`u${first + i}`, "view")),
      );
    expect([await funnel(), await userIdsOf(project, "u29")]).toEqual([22, ["u29"]]);
    expect(await project.quarantine.accept({ links: "all" })).toMatchObject({ links: 21 });
    expect(await funnel()).toBe(1);
  }),
);

test("an alias that names users before they are imported is held once they are", () =>
  withProject(async (project, folder) => {
    await send(
      project,
      times(30, (i) => alias(`u${i}`, "hub")),
    );
    await project.import(
      await writeCalls(
        folder,
        "users.jsonl",
        times(30, (i) => track(`u${i}`, "view")),
      ),
    );
    expect([await largestPerson(project), (await project.quarantine.counts()).links]).toEqual([10, 21]);
  }));

test("$identify joins 10 ids that show a user, 50 that show nothing, and any number that look generated", () =>
  withProject(async (project, folder) => {
    const plain = (n, i) => `user_${n}_${i}`;
    const generated = (n, i) => uuid(100 * n + i);
    const cases = [
      [plain, (id) => posthog("e", id, { $lib: "posthog-node" }), signIn, 10],
      [generated, (id) => posthog("e", id, { $set: { email: "a@example.com" } }), signIn, 10],
      [plain, (id) => posthog("e", id), signIn, 51],
      [generated, (id) => posthog("e", id, { $lib: "posthog-node" }), signIn, 61],
      [plain, (id) => mixpanel("e", { distinct_id: id, mp_lib: "python" }), mixpanelSignIn, 10],
      [generated, (id) => ({ $distinct_id: id, $set: { $email: "a@example.com" } }), mixpanelSignIn, 10],
      [plain, (id) => mixpanel("e", { distinct_id: id }), mixpanelSignIn, 51],
      [generated, (id) => mixpanel("e", { distinct_id: id, mp_lib: "python" }), mixpanelSignIn, 61],
    ];
    // The ids are used before their links, then after them, and PostHog's also after them in an import.
    const all = [...cases, ...cases, ...cases.slice(0, 4)];
    const rounds = (make) => {
      const calls = all.map((one, n) => times(60, (i) => make(one, one[0](n, i), `hub${n}`)));
      return times(3, (round) => calls.slice(round * cases.length, (round + 1) * cases.length).flat());
    };
    const [early, late, imported] = rounds(([, use], id) => use(id));
    await send(project, early);
    await send(project, rounds(([, , join], id, hub) => join(id, hub)).flat());
    await send(project, late);
    await project.import(
      await writeCalls(
        folder,
        "a.jsonl",
        imported.map((call, i) => ({ ...call, uuid: `e${i}` })),
      ),
    );
    const sizes = [];
    for (let n = 0; n < all.length; n++) sizes.push((await userIdsOf(project, `hub${n}`)).length);
    expect(sizes).toEqual(all.map((one) => one[3]));
  }));

test("an event under a device's id holds a full person's newest link, and none that an admin took in", () =>
  withProject(async (project) => {
    await send(project, [posthog("view", "phone"), signIn("phone", "ann"), signIn("pad", "ann")], "posthog");
    await send(
      project,
      times(9, (i) => JOINS.$merge_dangerously(`f${i}`, "ann")),
      "posthog",
    );
    await send(project, [track("phone", "view")]);
    expect((await project.quarantine.list()).links).toMatchObject([{ kind: "merge", from: "f8", to: "ann" }]);
    expect(await userIdsOf(project, "ann")).toContain("phone");

    await project.quarantine.accept({ links: "all" });
    await send(project, [signIn("bob", "ann")], "posthog");
    await send(project, [track("pad", "view"), track("bob", "view")]);
    expect((await project.quarantine.list()).links).toMatchObject([{ from: "bob" }]);
    expect(await userIdsOf(project, "ann")).toHaveLength(12);
  }));

test("one person may sign in on 50 devices", () =>
  withProject(async (project, folder) => {
    const history = times(50, (i) => ({
      ...posthog("view", uuid(100 + i)),
      person_id: i < 25 ? "ann" : `visitor-${i}`,
    }));
    await project.import(
      await writeCalls(folder, "export.jsonl", [...history, { ...posthog("view", "ann"), person_id: "ann" }]),
    );
    const devices = (i) => [
      [posthog("view", `anon-${i}`), signIn(`anon-${i}`, "ann")],
      [posthog("view", uuid(100 + i)), signIn(uuid(100 + i), "ann")],
      [track(`@phone-${i}`, "view"), alias(`phone-${i}`, "ann")],
      [mixpanel("view", { distinct_id: uuid(i) }), mixpanelSignIn(uuid(i), "ann")],
      [mixpanel("view", { distinct_id: `$device:m${i}` }), JOINS.$merge(`$device:m${i}`, "ann")],
      [mixpanel("view", { distinct_id: `n${i}`, $device_id: `n${i}` }), JOINS.$merge(`n${i}`, "ann")],
    ];
    const pairs = times(50, devices).flat();
    for (const step of [0, 1, 1, 0])
      await send(
        project,
        pairs.map((calls) => calls[step]),
      );
    expect((await project.quarantine.counts()).links).toBe(0);
    expect((await project.query({ kind: "funnel", steps: ["view", "view"] })).steps[0].people).toBe(1);
  }));

test("the library, an import and an admin may join any number, and their joins count", () =>
  withProject(async (project, folder) => {
    await project.ingest(times(30, (i) => track(`u${i}`, "view")));
    await send(project, [alias("u28", "u27")]);
    await project.ingest(times(11, (i) => alias(`u${i + 1}`, "u0")));
    await project.import(await writeCalls(folder, "aliases.jsonl", [alias("u12", "u0")]));
    await send(project, [alias("u26", "u25")]);
    await project.merge("u0", "u13");
    expect(await send(project, [alias("u14", "u13")])).toMatchObject({ quarantined: 1 });
    expect(await userIdsOf(project, "u0")).toHaveLength(14);
    await project.unlink("u0", "u13");
    expect(await send(project, [alias("u15", "u13")])).toMatchObject({ quarantined: 0 });
  }));
