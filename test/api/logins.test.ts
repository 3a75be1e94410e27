import { hash } from "node:crypto";
import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pino } from "pino";
import { expect, test, vi } from "vitest";
import { startServer } from "../../src/server/server.ts";
import { DAY, HOUR, MINUTE, track } from "../support/calls.ts";
import { Browser, callApi, tokenIn, withServer } from "../support/server.ts";

const SIGNED_OUT = { access: null, projects: [], hasOpenId: false, hasAccounts: false };
const DEFAULT = { name: "default", timezone: "UTC", isDemo: false };

function pass(ms) {
  const later = Date.now() + ms;
  vi.spyOn(Date, "now").mockReturnValue(later);
}

async function withSecondServer(folder, use) {
  const server = await startServer(folder, { host: "127.0.0.1", port: 0 });
  try {
    return await use(server.url);
  } finally {
    await server.close();
  }
}

test("a key signs in to its own project, until it signs out", () =>
  withServer(async ({ url, folder, keys }) => {
    await folder.addProject("other");
    const browser = new Browser(url);
    expect((await browser.call("/api/session")).body).toEqual(SIGNED_OUT);
    expect((await browser.call("/api/session", { key: keys.write })).status).toBe(403);
    expect((await browser.call("/api/session", { key: keys.read, link: "x" })).status).toBe(400);

    const { body, headers } = await browser.call("/api/session", { key: ` ${keys.read}\n` });
    expect(body).toEqual({ ...SIGNED_OUT, access: "read", projects: [{ ...DEFAULT, access: "read" }] });
    expect(headers.get("set-cookie")).toMatch(
      /^footfall_\w+=[\w-]{32}; Max-Age=2592000; Path=\/; HttpOnly; SameSite=Strict$/,
    );
    const statusIn = async (name) =>
      (await browser.call("/api/imports", undefined, { "footfall-project": name })).status;
    expect([await statusIn("default"), await statusIn("other"), await statusIn("%")]).toEqual([200, 403, 400]);

    const copy = new Browser(url, browser.cookie);
    const ended = await browser.call("/api/session/end", {});
    expect(ended.body).toEqual(SIGNED_OUT);
    expect(ended.headers.get("set-cookie")).toContain("Max-Age=0");
    expect((await copy.call("/api/imports")).status).toBe(401);
  }));

test("the cookie is Secure behind https, and each data folder has its own", () =>
  withServer((first) =>
    withServer(async (second) => {
      const cookieOf = async ({ url, keys }, headers) =>
        (await new Browser(url).call("/api/session", { key: keys.read }, headers)).headers.get("set-cookie");
      const secure = await cookieOf(first, { "x-forwarded-proto": "https, http" });
      expect(secure).toContain("; Secure");
      expect(await cookieOf(first, { origin: "https://footfall.example" })).toContain("; Secure");
      expect(await cookieOf(first, { origin: first.url })).not.toContain("; Secure");
      expect((await cookieOf(second, {})).split("=")[0]).not.toBe(secure.split("=")[0]);
    }),
  ));

test("another site can do nothing with the cookie", () =>
  withServer(async ({ url, keys, project }) => {
    const browser = await Browser.signedIn(url, { key: keys.secret });
    const fromAfar = { cookie: browser.cookie, origin: "https://elsewhere.example" };
    const post = async (path, body) =>
      (await fetch(url + path, { method: "POST", headers: fromAfar, body: JSON.stringify(body) })).status;
    expect(await post("/api/keys/rotate", { kind: "write" })).toBe(401);
    expect(await post("/api/session/end", {})).toBe(403);
    expect(await post("/api/session", { key: keys.read })).toBe(403);
    expect(await (await fetch(`${url}/api/session`, { headers: fromAfar })).json()).toEqual(SIGNED_OUT);

    const asking = { "access-control-request-method": "POST", "access-control-request-headers": "footfall-dashboard" };
    for (const path of ["/api/keys/rotate", "/api/session", "/metrics"]) {
      const preflight = await fetch(url + path, { method: "OPTIONS", headers: { ...fromAfar, ...asking } });
      expect(preflight.headers.get("access-control-allow-origin")).toBeNull();
    }
    // Any site may send the header to the collector.
    expect((await browser.call("/v1/batch", { batch: [track("ann", "view")] })).status).toBe(401);
    expect((await project.vocabulary()).events).toEqual([]);
    expect(await browser.access()).toBe("admin");
  }));

test("sessions outlive the server as hashes in a private file, for 30 days", () =>
  withServer(async ({ url, folder, keys }) => {
    const { cookie } = await Browser.signedIn(url, { key: keys.secret });
    const file = join(folder.path, "sessions.json");
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    for (const secret of [keys.secret, cookie.split("=")[1]])
      expect(await readFile(file, "utf8")).not.toContain(secret);
    await withSecondServer(folder, async (again) => {
      pass(29 * DAY);
      expect(await new Browser(again, cookie).access()).toBe("admin");
      pass(DAY);
      expect(await new Browser(again, cookie).access()).toBeNull();
    });
    vi.restoreAllMocks();
    await writeFile(file, "{oops");
    await withSecondServer(folder, async (again) => expect(await new Browser(again, cookie).access()).toBeNull());
  }));

test("logins that were stored before there were accounts go on", () =>
  withServer(async ({ folder }) => {
    // As that version's own code wrote it, on 2 March 2026.
    const stored = {
      "G-BGkiGKcP-kvNi4VM_btGdjzWy43zPqxxKdsJ-xYq4": {
        grant: {
          access: "owner",
        },
        seal: "kjIUiEvyUwrYYcKlzLlyakICiJ8jJhYk0WRxbT0Tpy4",
        expiresAt: 1775001600000,
      },
      "sYahq9P6mJ-pC0wo_FBLHCx5OkvyxqnXiOUliI_25b8": {
        grant: {
          access: "read",
          project: "default",
        },
        seal: "62AzQCpigJ4JV8syJNjSZNG7GB04RxIceAM8z9yYr3I",
        expiresAt: 1775001600000,
      },
      "7m2ou84iSc7FGPPLGTbBx7cdhwZhVS8lNMq-j-vuwgA": {
        grant: {
          access: "secret",
          project: "default",
        },
        seal: "EZeMRBu-XrpfZtCRJWpC6Xdx2KKSJzzcI0r_rG5IRWs",
        expiresAt: 1775001600000,
      },
    };
    const tokens = {
      owner: "Ilm36S-4G1A1dIBX7tOb8qyEwyoAAqKJ",
      read: "JEK2B19uUCjZIqC1xiX_YCdY1dtQC-gJ",
      admin: "xcoZcDMfFvdiL54JJlgFUtwtvEVGLuuC",
    };
    await folder.setKey("default", "read", "an-old-read-key");
    await folder.setKey("default", "secret", "an-old-secret-key");
    await writeFile(join(folder.path, "sessions.json"), JSON.stringify(stored));
    vi.spyOn(Date, "now").mockReturnValue(Date.parse("2026-03-03"));
    await withSecondServer(folder, async (url) => {
      for (const [access, token] of Object.entries(tokens)) {
        const browser = new Browser(url, `footfall_${hash("sha256", folder.path).slice(0, 12)}=${token}`);
        expect([await browser.access(), (await browser.call("/api/imports")).status]).toEqual([access, 200]);
      }
    });
  }));

test("a key has at most 200 sessions, and they crowd out no other's", () =>
  withServer(async ({ url, keys }) => {
    const signIn = (key) => Browser.signedIn(url, { key });
    const [admin, oldest, next] = [await signIn(keys.secret), await signIn(keys.read), await signIn(keys.read)];
    await Promise.all(Array.from({ length: 199 }, () => signIn(keys.read)));
    expect([await admin.access(), await oldest.access(), await next.access()]).toEqual(["admin", null, "read"]);
  }));

test("a session ends with its key or its project, but not for whoever replaced the key", () =>
  withServer(async ({ url, folder, keys }) => {
    const browsers = await Promise.all(
      [keys.secret, keys.secret, keys.read].map((key) => Browser.signedIn(url, { key })),
    );
    const accesses = () => Promise.all(browsers.map((browser) => browser.access()));
    await browsers[0].call("/api/keys/rotate", { kind: "secret" });
    expect(await accesses()).toEqual(["admin", null, "read"]);
    await browsers[0].call("/api/keys/rotate", { kind: "read" });
    expect(await accesses()).toEqual(["admin", null, null]);
    await folder.removeProject("default");
    expect(await accesses()).toEqual([null, null, null]);
    await folder.addProject("default");
    expect(await accesses()).toEqual([null, null, null]);
  }));

test("a link signs in once, within an hour", () =>
  withServer(async ({ url, link }) => {
    const redeem = (address) => new Browser(url).call("/api/session", { link: tokenIn(address) });
    const [used, late] = [link("default"), link("default")];
    const replies = await Promise.all([redeem(used), redeem(used)]);
    expect(replies.map(({ body }) => body.access ?? body.error.code).sort()).toEqual(["bad_link", "owner"]);
    pass(HOUR);
    expect(await redeem(late)).toMatchObject({ status: 401, body: { error: { code: "bad_link" } } });
  }));

test("an owner has every project, but is not the operator", () =>
  withServer(
    async ({ url, link, folder }) => {
      const owner = await Browser.signedIn(url, { link: tokenIn(link("default")) });
      await owner.call("/api/projects/add", { name: "shop", timezone: "Asia/Tokyo" });
      expect((await owner.call("/api/session")).body.projects.map(({ name }) => name)).toEqual(["default", "shop"]);
      expect((await owner.call("/api/keys", undefined, { "footfall-project": "shop" })).body).toEqual(
        folder.keys("shop"),
      );
      expect((await owner.call("/api/imports/files", { inputs: [{ path: "x.csv" }], options: {} })).status).toBe(403);
      expect((await owner.call("/api/link", {})).status).toBe(403);

      vi.spyOn(folder, "storage").mockRejectedValue(new Error(`Cannot read ${folder.path}`));
      expect((await owner.call("/api/storage")).body.error).toEqual({
        code: "internal",
        message: "Footfall failed to answer. The server's log has the cause.",
      });
    },
    { log: pino({ level: "silent" }) },
  ));

test("an owner opens the demo, which is filled once and never in a project of their own", () =>
  withServer(async ({ url, link, folder }) => {
    const owner = await Browser.signedIn(url, { link: tokenIn(link("default")) });
    await folder.addProject("demo");
    expect((await owner.call("/api/demo", {})).body.error.code).toBe("project_exists");
    await folder.removeProject("demo");
    const replies = await Promise.all([owner.call("/api/demo", {}), owner.call("/api/demo", {})]);
    expect(replies.map(({ body }) => body)).toEqual([{ name: "demo" }, { name: "demo" }]);
    expect(await folder.project("demo").imports()).toMatchObject([{ source: "generated" }]);
  }));

test("ten failures stop guessing for a minute, and lock out nobody with a session, a link or a generated key", () =>
  withServer(async ({ url, link, folder, keys }) => {
    await folder.setKey("default", "read", "easy-to-guess");
    const colleague = await Browser.signedIn(url, { key: "easy-to-guess" });
    const signIn = (proof) => new Browser(url).call("/api/session", proof);
    const bearerStatus = async (key, path = "/api/imports") => (await callApi(url + path, key)).status;
    for (let i = 0; i < 5; i++)
      expect([(await signIn({ key: `guess-${i}` })).status, await bearerStatus(`guess-${i}`)]).toEqual([401, 401]);

    const refused = await signIn({ key: "another-guess" });
    expect(refused).toMatchObject({ status: 429, body: { error: { code: "too_many_attempts" } } });
    expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(30);
    expect((await signIn({ link: "guess" })).status).toBe(429);
    expect([await bearerStatus("easy-to-guess"), await bearerStatus("easy-to-guess", "/metrics")]).toEqual([429, 429]);

    expect((await colleague.call("/api/imports")).status).toBe(200);
    expect(await bearerStatus(keys.secret)).toBe(200);
    expect((await signIn({ link: tokenIn(link("default")) })).status).toBe(200);
    pass(MINUTE);
    expect(await bearerStatus("easy-to-guess")).toBe(200);
  }));
