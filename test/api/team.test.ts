import { once } from "node:events";
import { mkdir, readFile, rename, rmdir } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { DAY_MS } from "../../src/model/duration.ts";
import { track } from "../support/calls.ts";
import { Browser, callApi, withServer } from "../support/server.ts";
import { filesIn } from "../support/stored-text.ts";
import { addMember, addToken, loggedInAs, operatorOf, PASSWORD } from "../support/team.ts";

const secretIn = ({ body }) => body.link.split("=")[1];
const statusOf = async (reply) => (await reply).status;
const NEW = { password: "another long password" };

test("removing a member, or lowering their role, reaches their logins, tokens and links at once", () =>
  withServer(async (server) => {
    const { url, folder, keys } = server;
    const admin = await loggedInAs(server, "admin");
    const asSecret = (path, body?) => callApi(url + path, keys.secret, body);
    const { token } = (await admin.call("/api/tokens/add", { name: "nightly", role: "admin" })).body;
    const invitation = secretIn(
      await admin.call("/api/members/invite", { email: "Again@Example.com ", role: "admin" }),
    );
    await addMember(folder, "viewer@example.com", "viewer");
    const reset = secretIn(await admin.call("/api/members/reset", { email: "viewer@example.com" }));
    expect(folder.accounts.invitation(invitation)).toMatchObject({ email: "again@example.com", role: "admin" });
    expect(folder.accounts.toReset(reset)?.email).toBe("viewer@example.com");
    expect(await statusOf(callApi(`${url}/api/keys`, token))).toBe(200);

    await asSecret("/api/members/set", { email: "admin@example.com", role: "analyst" });
    expect(await admin.access()).toBe("analyst");
    expect(await statusOf(callApi(`${url}/api/keys`, token))).toBe(403);
    expect(await statusOf(callApi(`${url}/api/people`, token))).toBe(200);
    expect([folder.accounts.invitation(invitation), folder.accounts.toReset(reset)]).toEqual([undefined, undefined]);

    const { body } = await asSecret("/api/members/remove", { email: "admin@example.com" });
    expect(body.members.map(({ email }) => email)).toEqual(["viewer@example.com"]);
    expect(await statusOf(admin.call("/api/saved"))).toBe(401);
    expect(await statusOf(callApi(`${url}/api/saved`, token))).toBe(401);
    expect(await folder.accounts.withPassword("admin@example.com", PASSWORD)).toBeUndefined();

    await addMember(folder, "admin@example.com", "admin");
    expect(await statusOf(admin.call("/api/saved"))).toBe(401);
    expect((await asSecret("/api/tokens")).body).toEqual([]);

    // A request whose body comes after its token was revoked.
    const late = (await asSecret("/api/tokens/add", { name: "late", role: "admin" })).body.token;
    const headers = { authorization: `Bearer ${late}`, expect: "100-continue" };
    const used = vi.spyOn(folder.tokens, "use");
    const slow = request(`${url}/api/keys/rotate`, { method: "POST", headers });
    await expect.poll(() => used.mock.calls.length).toBe(1);
    await asSecret("/api/tokens/revoke", { name: "late" });
    const [reply] = await once(slow.end('{"kind": "secret"}'), "response");
    expect(reply.resume().statusCode).toBe(401);

    // Each of a member's projects hears of what is done to the whole account.
    await folder.addProject("other");
    await addMember(folder, "viewer@example.com", "viewer", "other");
    const owner = await loggedInAs(server, "owner");
    await owner.call("/api/members/reset", { email: "viewer@example.com" });
    await owner.call("/api/members/remove", { email: "viewer@example.com", everywhere: true });
    const { entries } = (await callApi(`${url}/api/audit?text=owner@`, folder.keys("other").secret)).body;
    expect(entries.map(({ what }) => what)).toEqual([
      "Removed viewer@example.com",
      "Made a link that resets the password of viewer@example.com",
    ]);
  }));

test("an admin of one project cannot get into another by an invitation, a reset or an owner", () =>
  withServer(async (server) => {
    const { folder } = server;
    await folder.addProject("other");
    const admin = await loggedInAs(server, "admin");
    const codeOf = async (path, body?) => (await admin.call(path, body)).body.error?.code;
    await addMember(folder, "owner@example.com", "owner");
    const elsewhere = await addMember(folder, "elsewhere@example.com", "admin", "other");

    // The link cannot set the password of an account that exists, and it is for that account alone.
    const invitation = secretIn(await admin.call("/api/members/invite", { email: elsewhere.email, role: "viewer" }));
    await expect(folder.accounts.join(invitation, NEW)).rejects.toMatchObject({ code: "needs_login" });
    const ownId = folder.accounts.byEmail("admin@example.com").id;
    await expect(folder.accounts.accept(invitation, ownId)).rejects.toMatchObject({ code: "needs_login" });
    expect(await codeOf("/api/members/reset", { email: elsewhere.email })).toBe("not_found");
    expect(
      JSON.stringify((await admin.call("/api/members/set", { email: "elsewhere@example.co", role: "admin" })).body),
    ).not.toContain("elsewhere@example.com");
    await folder.accounts.accept(invitation, elsewhere.id);
    await expect(folder.accounts.accept(invitation, elsewhere.id)).rejects.toMatchObject({ code: "bad_link" });
    expect(await codeOf("/api/members/reset", { email: elsewhere.email })).toBe("forbidden");

    // A reset link that was made before its member joined another project ends then.
    await addMember(folder, "mover@example.com", "viewer");
    const reset = secretIn(await admin.call("/api/members/reset", { email: "mover@example.com" }));
    await addMember(folder, "mover@example.com", "admin", "other");
    await expect(folder.accounts.resetPassword(reset, NEW.password)).rejects.toMatchObject({ code: "bad_link" });

    await folder.members.invite({ email: "next@example.com", role: "owner" }, operatorOf("other"));
    const refused = [
      ["invite", { email: "puppet@example.com", role: "owner" }],
      ["invite", { email: "next@example.com", role: "viewer" }],
      ["uninvite", { email: "next@example.com" }],
      ["reset", { email: "owner@example.com" }],
      ["set", { email: "owner@example.com", role: "viewer" }],
      ["remove", { email: "owner@example.com" }],
      ["remove", { email: elsewhere.email, everywhere: true }],
    ];
    for (const [path, body] of refused) expect(await codeOf(`/api/members/${path}`, body), path).toBe("forbidden");
    expect(await codeOf("/api/audit?projects=all")).toBe("forbidden");

    await folder.members.invite({ email: elsewhere.email, role: "owner" }, operatorOf());
    await expect(folder.members.remove("owner@example.com", operatorOf())).rejects.toThrow("with --everywhere");
    await folder.members.uninvite(elsewhere.email, operatorOf());
    expect(folder.accounts.byEmail(elsewhere.email).roles).toHaveLength(2);
    await admin.call("/api/members/remove", { email: elsewhere.email });
    expect(folder.accounts.byEmail(elsewhere.email).roles).toEqual([{ project: "other", role: "admin" }]);
  }));

test("a later project of the same name has none of the members, tokens or log of the one that was removed", () =>
  withServer(async (server) => {
    const { url, folder } = server;
    await folder.addProject("other");
    const member = await loggedInAs(server, "admin", { project: "other" });
    const token = await addToken(folder, "admin", "other");
    const { secret } = await folder.members.invite({ email: "late@example.com", role: "admin" }, operatorOf("other"));
    const log = async () => (await callApi(`${url}/api/audit`, folder.keys("other").secret)).body.entries;
    expect(await log()).toMatchObject([{ by: "admin@example.com", what: "Joined as admin" }]);
    await folder.removeProject("other");
    await folder.addProject("other");
    expect(await member.access()).toBeNull();
    expect(await statusOf(callApi(`${url}/api/saved`, token))).toBe(401);
    expect(folder.accounts.invitation(secret)).toBeUndefined();
    expect(await log()).toEqual([]);
  }));

test("links work once and expire, a reset ends the logins, and no secret is stored", () =>
  withServer(async (server) => {
    const { url, folder, keys } = server;
    const member = await loggedInAs(server, "analyst");
    const email = "analyst@example.com";
    const reset = secretIn(await callApi(`${url}/api/members/reset`, keys.secret, { email }));
    await expect(folder.accounts.resetPassword(reset, "short")).rejects.toThrow("at least 10 characters");
    expect(await member.access()).toBe("analyst");
    const tries = await Promise.allSettled(
      [1, 2].map(() => folder.accounts.resetPassword(reset, "crème brûlée, twice")),
    );
    expect(tries.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
    expect(await member.access()).toBeNull();
    expect(await folder.accounts.withPassword(email, PASSWORD)).toBeUndefined();
    expect(await folder.accounts.withPassword(email, "crème brûlée, twice".normalize("NFD"))).toMatchObject({ email });

    const invite = async () =>
      secretIn(await callApi(`${url}/api/members/invite`, keys.secret, { email: "new@example.com", role: "viewer" }));
    const [replaced, invitation] = [await invite(), await invite()];
    const later = secretIn(await callApi(`${url}/api/members/reset`, keys.secret, { email }));
    const token = await addToken(folder, "viewer");
    const working = (days) => {
      const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + days * DAY_MS);
      const found = [replaced, invitation].map((one) => folder.accounts.invitation(one));
      const works = [...found, folder.accounts.toReset(later)].map(Boolean);
      now.mockRestore();
      return works;
    };
    expect([working(0), working(1), working(7)]).toEqual([
      [false, true, true],
      [false, true, false],
      [false, false, false],
    ]);
    for (const file of await filesIn(folder.path)) {
      const stored = await readFile(file, "utf8");
      for (const secret of [PASSWORD, "brûlée", invitation, later, token]) expect(stored, file).not.toContain(secret);
    }
  }));

test("analysts keep their own tokens, no higher than themselves, and a token makes none", () =>
  withServer(async (server) => {
    const { url, keys } = server;
    const analyst = await loggedInAs(server, "analyst");
    const add = (name, role) => analyst.call("/api/tokens/add", { name, role });
    await callApi(`${url}/api/tokens/add`, keys.secret, { name: "backups", role: "admin" });
    expect(await statusOf(add("more", "admin"))).toBe(403);
    expect((await add("backups", "viewer")).body.error.code).toBe("name_taken");
    const { token } = (await add("notebook", "analyst")).body;
    expect(await statusOf(callApi(`${url}/api/tokens/add`, token, { name: "child", role: "viewer" }))).toBe(403);
    expect((await callApi(`${url}/api/boards/add`, token, { name: "Mine" })).body.createdBy).toBe(
      'the token "notebook" of analyst@example.com',
    );
    expect((await analyst.call("/api/tokens")).body).toEqual([
      {
        ...{ name: "notebook", role: "analyst", createdBy: "analyst@example.com", createdAt: expect.any(String) },
        lastUsedOn: expect.stringMatching(/^\d{4}-\d\d-\d\d$/),
      },
    ]);
    expect(await statusOf(new Browser(url).call("/api/session", { key: token }))).toBe(401);
    expect(await statusOf(analyst.call("/api/tokens/revoke", { name: "backups" }))).toBe(404);
    await analyst.call("/api/tokens/revoke", { name: "notebook" });
    expect(await statusOf(callApi(`${url}/api/saved`, token))).toBe(401);
    expect((await callApi(`${url}/api/tokens`, keys.secret)).body).toMatchObject([{ name: "backups" }]);
  }));

test("OpenID takes up invitations and default roles, ends a password that anyone could have set, and keeps the removed out", () =>
  withServer(async ({ folder }) => {
    await folder.addProject("other");
    const user = (email, subject = email) => ({ issuer: "https://id.example.com", subject, email });
    const rolesOf = async (...args) => (await folder.accounts.withOpenId(user(...args))).roles;
    await expect(rolesOf("stranger@example.com")).rejects.toMatchObject({ code: "not_a_member" });

    await addMember(folder, "chief@example.com", "viewer");
    await folder.members.invite({ email: "chief@example.com", role: "admin" }, operatorOf("other"));
    expect(await rolesOf("chief@example.com")).toEqual([
      { project: "default", role: "viewer" },
      { project: "other", role: "admin" },
    ]);
    expect(await folder.accounts.withPassword("chief@example.com", PASSWORD)).toBeUndefined();
    await expect(rolesOf("chief@example.com", "a successor")).rejects.toMatchObject({ code: "not_a_member" });

    await folder.members.setDefaultRole("viewer", operatorOf("other"));
    expect(await rolesOf("stranger@example.com")).toEqual([{ project: "other", role: "viewer" }]);
    expect(await rolesOf("chief@example.com")).toContainEqual({ project: "other", role: "admin" });
    await folder.members.remove("stranger@example.com", operatorOf("other"));
    await expect(rolesOf("stranger@example.com")).rejects.toMatchObject({ code: "not_a_member" });
    await folder.members.invite({ email: "stranger@example.com", role: "analyst" }, operatorOf("other"));
    expect(await rolesOf("stranger@example.com")).toEqual([{ project: "other", role: "analyst" }]);
  }));

test("the audit log says who changed, erased and exported what, and holds nothing of a customer", () =>
  withServer(async (server) => {
    const { url, folder, project, keys } = server;
    const [ann, bob] = ["ann-7431", "o'bob-9265"];
    await project.ingest([track(ann, "view"), track(bob, "view")]);
    const admin = await loggedInAs(server, "admin");
    const search = async (query) => (await admin.call(`/api/audit?${new URLSearchParams(query)}`)).body;
    const lines = async (query = {}) => (await search(query)).entries.map(({ by, what }) => `${by}: ${what}`);

    await admin.call("/api/boards/add", { name: "Growth" });
    await admin.call("/api/query", { kind: "trend", metrics: ["view"] });
    await admin.call("/api/query", { kind: "people" });
    const query = `select "user_id" -- for ${ann}
      from events where user_id in ('o''bob-9265', $$${ann}$$, E'it\\'s ${ann}') /* ${ann} */ or 7431 < 0 group by all`;
    expect(await statusOf(callApi(`${url}/api/sql`, keys.read, { query }))).toBe(200);
    await admin.call("/api/erase", { userIds: [ann], dryRun: true });
    await admin.call("/api/erase", { userIds: [ann] });
    await admin.call("/api/boards/add", { name: "Growth" });
    await callApi(`${url}/api/keys/rotate`, keys.secret, { kind: "read" });

    const all = [
      "the secret key: Replaced the read key",
      "admin@example.com: Erased 1 id, 1 event, 0 writes of person properties and 0 rejects",
      'the read key: Ran SQL that gave 2 rows: select "user_id" from events where user_id in (?, ?, ?) or ? < ? group by all',
      "admin@example.com: Listed 2 people or keys",
      'admin@example.com: Added the board "Growth"',
      "admin@example.com: Joined as admin",
    ];
    expect(await lines()).toEqual(all);
    expect(await lines({ text: ann })).toEqual([all[1]]);
    expect(await lines({ text: bob })).toEqual([all[2]]);
    expect(await lines({ action: "exported", text: "ADMIN@" })).toEqual([all[3]]);
    const { cursor } = await search({ limit: 4 });
    expect([await lines({ cursor }), (await search({ cursor })).cursor]).toEqual([all.slice(4), null]);
    expect(await readFile(join(folder.path, "audit.jsonl"), "utf8")).not.toMatch(/ann-|bob-|\b7431\b|ff_/);
  }));

test("an entry that cannot be written waits and shows as failing, and a long log reads back whole", () =>
  withServer(async ({ url, folder, keys }) => {
    const add = (i) => folder.audit.add("default", "a test", { action: "changed", what: `${i} ${"é東".repeat(900)}` });
    await add(0);
    const path = join(folder.path, "audit.jsonl");
    await rename(path, `${path}.aside`);
    await mkdir(path);
    for (let i = 1; i < 150; i++) await add(i);
    expect(await statusOf(callApi(`${url}/api/boards/add`, keys.secret, { name: "Meanwhile" }))).toBe(200);
    expect(folder.upkeep.failing()).toMatchObject([{ job: "audit" }]);
    await rmdir(path);
    await rename(`${path}.aside`, path);

    const { entries } = await folder.audit.search("default", { scope: "project", limit: 1_000 });
    const expected = Array.from({ length: 150 }, (_, i) => `${149 - i} ${"é東".repeat(900)}`);
    expect(entries.map(({ what }) => what)).toEqual(['Added the board "Meanwhile"', ...expected]);
    expect(folder.upkeep.failing()).toEqual([]);
  }));
