import { expect, test, vi } from "vitest";
import { PasswordLimit } from "../../src/server/auth/password-limit.ts";
import { trusting, unsharedAddressOf } from "../../src/server/http/proxies.ts";
import { startServer } from "../../src/server/server.ts";
import { DAY, MINUTE } from "../support/calls.ts";
import { Browser, withServer } from "../support/server.ts";
import { addMember, operatorOf, PASSWORD } from "../support/team.ts";

const ANN = "ann@example.com";
const NEW = "another long password";

const pass = (ms) => vi.spyOn(Date, "now").mockReturnValue(Date.now() + ms);
const codeOf = async (reply) => (await reply).body.error?.code ?? "ok";
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));
const tally = (values) => values.reduce((counts, one) => Object.assign(counts, { [one]: (counts[one] ?? 0) + 1 }), {});
const invite = async (folder, email, role, project?) =>
  (await folder.members.invite({ email, role }, operatorOf(project))).secret;

async function guess(browser, email, password = "a wrong guess", forwardedFor?) {
  const headers = forwardedFor ? { "x-forwarded-for": forwardedFor } : {};
  return (await browser.call("/api/session", { email, password }, headers)).status;
}

/** Stands in for the slow hash. A wrong password is not answered until `wait` resolves. */
function skipHashing({ accounts }, wait = async () => {}) {
  return vi
    .spyOn(accounts, "withPassword")
    .mockImplementation(async (email, password) => (password === PASSWORD ? accounts.byEmail(email) : wait()));
}

test("an invitation makes an account once, and a second one needs that account", () =>
  withServer(async ({ url, folder }) => {
    const ann = new Browser(url);
    const accept = (browser, body) => browser.call("/api/session/invitation/accept", body);
    const secret = await invite(folder, ANN, "analyst");
    expect((await ann.call("/api/session/invitation", { secret })).body).toEqual({
      ...{ email: ANN, project: "default", role: "analyst" },
      ...{ invitedBy: "the command line", account: null },
    });
    expect((await accept(ann, { secret, password: "short" })).body.error.path).toBe("password");
    expect((await accept(ann, { secret })).status).toBe(400);
    const replies = await times(3, () => accept(ann, { secret, name: " Ann ", password: PASSWORD }));
    expect(tally(await Promise.all(replies.map(codeOf)))).toEqual({ ok: 1, bad_link: 2 });
    expect((await ann.call("/api/session")).body).toMatchObject({
      ...{ access: "analyst", hasAccounts: true, hasOpenId: false },
      account: { email: ANN, name: "Ann", hasPassword: true },
    });

    await Promise.all([folder.addProject("shop"), folder.addProject("blog")]);
    const [shop, blog] = [await invite(folder, ANN, "admin", "shop"), await invite(folder, ANN, "viewer", "blog")];
    const other = new Browser(url);
    expect((await other.call("/api/session/invitation", { secret: shop })).body.account).toEqual({ hasPassword: true });
    expect(await codeOf(accept(other, { secret: shop }))).toBe("needs_login");
    expect(await codeOf(accept(other, { secret: shop, password: NEW }))).toBe("unauthorized");
    expect(await codeOf(accept(other, { secret: shop, password: PASSWORD }))).toBe("ok");
    const { projects } = (await accept(ann, { secret: blog })).body;
    expect(Object.fromEntries(projects.map(({ name, access }) => [name, access]))).toEqual({
      ...{ default: "analyst", shop: "admin", blog: "viewer" },
    });

    const late = await invite(folder, "bob@example.com", "viewer");
    pass(7 * DAY);
    expect(await codeOf(other.call("/api/session/invitation", { secret: late }))).toBe("bad_link");
    expect(await codeOf(other.call("/api/session/openid/begin", {}))).toBe("not_found");
  }));

test("a change of password, or a reset, ends the old password and every other login", () =>
  withServer(async ({ url, folder, keys }) => {
    await addMember(folder, ANN, "viewer");
    const [here, there] = await times(2, () =>
      Browser.signedIn(url, { email: " Ann@Example.com", password: PASSWORD }),
    );
    const change = (browser, oldPassword) => browser.call("/api/session/password", { oldPassword, password: NEW });
    expect((await change(await Browser.signedIn(url, { key: keys.secret }), PASSWORD)).status).toBe(401);
    expect((await change(here, "not the old one")).body.error.path).toBe("oldPassword");
    expect(await codeOf(change(here, PASSWORD))).toBe("ok");
    expect([await here.access(), await there.access()]).toEqual(["viewer", null]);
    expect(await guess(there, ANN, PASSWORD)).toBe(401);

    const { secret } = await folder.members.issueReset(ANN, operatorOf());
    const reset = () => there.call("/api/session/reset/accept", { secret, password: PASSWORD });
    expect((await there.call("/api/session/reset", { secret })).body).toEqual({ email: ANN });
    expect([await codeOf(reset()), await codeOf(reset())]).toEqual(["ok", "bad_link"]);
    expect([await here.access(), await there.access()]).toEqual([null, "viewer"]);
    expect(await guess(here, ANN, PASSWORD)).toBe(200);
  }));

test("a stranger's guesses are limited by account, and keep nobody out of their usual browser", () =>
  withServer(async ({ url, folder }) => {
    await addMember(folder, ANN, "viewer");
    await addMember(folder, "bob@example.com", "viewer");
    const hashes = skipHashing(folder);
    const [usual, bobs, stranger] = [new Browser(url), new Browser(url), new Browser(url)];
    expect([await guess(usual, ANN, PASSWORD), await guess(usual, "bob@example.com", PASSWORD)]).toEqual([200, 200]);
    await usual.call("/api/session/end", {});
    await guess(bobs, "bob@example.com", PASSWORD);

    // They all come from one address, as from a proxy that is not trusted, and name any other that they like.
    pass(5 * MINUTE);
    hashes.mockClear();
    const refusals = [];
    for (const email of [ANN, ...Array.from({ length: 5 }, (_, i) => `nobody${i}@example.com`)]) {
      const statuses = await times(15, (i) => guess(stranger, email, undefined, `203.0.113.${i}`));
      expect(tally(statuses)).toEqual({ 401: 10, 429: 5 });
      const { body, headers } = await stranger.call("/api/session", { email, password: PASSWORD });
      refusals.push([body.error.code, body.error.message, headers.get("retry-after")].join());
    }
    expect(hashes).toHaveBeenCalledTimes(60);
    expect([...new Set(refusals)]).toEqual([expect.stringMatching(/^too_many_attempts,.*15 minutes.*,900$/)]);

    expect(await guess(new Browser(url), "bob@example.com", PASSWORD)).toBe(200);
    expect(await guess(bobs, ANN, PASSWORD)).toBe(429);
    expect(await guess(new Browser(url, usual.cookie.replace(/\./g, "x.")), ANN, PASSWORD)).toBe(429);
    expect(await guess(usual, ANN, PASSWORD)).toBe(200);

    // A copied cookie is worth ten guesses, and a second invitation none.
    const thief = new Browser(url, usual.cookie);
    for (let i = 0; i < 10; i++) expect(await guess(thief, ANN)).toBe(401);
    expect(await guess(thief, ANN, PASSWORD)).toBe(429);
    await folder.addProject("shop");
    const invitation = { secret: await invite(folder, ANN, "viewer", "shop"), password: PASSWORD };
    expect((await stranger.call("/api/session/invitation/accept", invitation)).status).toBe(429);

    expect(await usual.access()).toBe("viewer");
    const { secret } = await folder.members.issueReset(ANN, operatorOf());
    const fresh = new Browser(url);
    expect(await codeOf(fresh.call("/api/session/reset/accept", { secret, password: PASSWORD }))).toBe("ok");
    expect(await guess(fresh, ANN, PASSWORD)).toBe(200);
    pass(15 * MINUTE);
    expect(await guess(new Browser(url), ANN, PASSWORD)).toBe(200);

    const restarted = await startServer(folder, { host: "127.0.0.1", port: 0 });
    await times(10, () => guess(new Browser(restarted.url), ANN));
    const statuses = await Promise.all(
      [fresh, usual].map(({ cookie }) => guess(new Browser(restarted.url, cookie), ANN, PASSWORD)),
    ).finally(() => restarted.close());
    expect(statuses).toEqual([200, 429]);
  }));

test("behind a trusted proxy each client has a limit, and a flood neither queues without end nor holds members up", () =>
  withServer(
    async ({ url, folder }) => {
      await addMember(folder, ANN, "viewer");
      let held = Promise.resolve();
      const hashes = skipHashing(folder, () => held);
      const [usual, stranger] = [new Browser(url), new Browser(url)];
      await guess(usual, ANN, PASSWORD);

      // One IPv6 network, which puts a false address before the one that the proxy adds.
      const from = (i) => `198.51.100.${i}, 2001:db8::${i}`;
      for (let i = 0; i < 50; i++) expect(await guess(stranger, `${i}@example.com`, undefined, from(i))).toBe(401);
      expect(await guess(stranger, ANN, PASSWORD, from(99))).toBe(429);
      expect(await guess(usual, ANN, PASSWORD, from(99))).toBe(200);
      expect(await guess(new Browser(url), ANN, PASSWORD, "203.0.113.1")).toBe(200);

      let release = () => {};
      held = new Promise((resolve) => (release = resolve));
      hashes.mockClear();
      const answered = [];
      const flood = times(40, async (i) =>
        answered.push(await guess(stranger, `${i}@example.org`, undefined, `192.0.2.${i}`)),
      );
      try {
        await expect.poll(() => tally(answered), { timeout: 20_000 }).toEqual({ 503: 19 });
        expect(hashes).toHaveBeenCalledTimes(1);
        expect(await guess(usual, ANN, PASSWORD)).toBe(200);
        const invitation = { secret: await invite(folder, "bob@example.com", "viewer"), password: PASSWORD };
        expect(await codeOf(new Browser(url).call("/api/session/invitation/accept", invitation))).toBe("ok");
      } finally {
        release();
        await flood;
      }
      expect(tally(answered)).toEqual({ 503: 19, 401: 21 });
    },
    { trustedProxies: ["loopback"] },
  ));

test("no number of other guesses makes the limit forget an account", async () => {
  const limit = new PasswordLimit();
  const miss = (email, address?) => limit.check({ email, address }, async () => undefined);
  await times(10, () => miss(ANN));
  for (let i = 0; i < 20_000; i++) await miss(`${i}@example.com`, `10.0.${i >> 8}.${i & 255}`);
  await expect(miss(ANN)).rejects.toMatchObject({ statusCode: 429 });
});

test("a connection from a public address is counted, whatever its headers say", () => {
  const countedAs = (ip) =>
    unsharedAddressOf({ ip, ips: [ip], headers: { "x-forwarded-for": "192.0.2.1" } }, trusting(["198.51.100.1"]));
  expect(["203.0.113.7", "::ffff:203.0.113.7", "198.51.100.1", "172.17.0.1", "::1"].map(countedAs)).toEqual([
    ...["203.0.113.7", "203.0.113.7"],
    ...[undefined, undefined, undefined],
  ]);
});
