import { pino } from "pino";
import { expect, test, vi } from "vitest";
import { allowedUser } from "../../src/server/auth/openid-provider.ts";
import { withShell } from "../support/cli.ts";
import { startProvider, verified } from "../support/openid.ts";
import { Browser, callApi, withServer } from "../support/server.ts";
import { addMember, operatorOf, PASSWORD } from "../support/team.ts";

const HOME = "https://footfall.example.com/analytics";
const log = pino({ level: "silent" });

/** Begins a login, and picks `subject` at the provider. Resolves to the query that the browser is sent back with. */
async function visitProvider(browser, subject, edit = (_params) => {}) {
  let url = new URL((await browser.call("/api/session/openid/begin", {})).body.url);
  edit(url.searchParams);
  const cookies = new Map();
  while (!url.href.startsWith(HOME)) {
    if (url.pathname.startsWith("/interaction/")) url.search = `as=${subject}`;
    const reply = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const line of reply.headers.getSetCookie()) cookies.set(line.split("=")[0], line.split(";")[0]);
    expect(reply.status, await reply.text()).toBe(303);
    url = new URL(reply.headers.get("location"), url);
  }
  return url.search;
}

async function finish(browser, query) {
  const { body } = await browser.call("/api/session/openid/finish", { query });
  return body.error?.code ?? body.access;
}

const logInAs = async (browser, subject, edit?) => finish(browser, await visitProvider(browser, subject, edit));

test("who the provider's users are let in as", async () => {
  const users = {
    ann: verified("Ann@Example.com", "Ann"),
    bob: verified("bob@example.com"),
    kim: verified("kim@example.com"),
    laterAnn: verified("ann@example.com"),
    silent: { email: "bob@example.com" },
    textual: { email: "bob@example.com", email_verified: "false" },
    nameless: { email_verified: true },
    kelvin: verified("\u212Aim@example.com"),
    below: verified("bob@mail.example.com"),
    alike: verified("bob@notexample.com"),
    twice: verified("bob@example.com@example.org"),
  };
  // The claims are in the ID token here, and the secret goes in a Basic header. The browser tests have the other ways.
  const provider = await startProvider(HOME, users, {
    conformIdTokenClaims: false,
    clientAuthMethods: ["client_secret_basic"],
    features: { devInteractions: { enabled: false }, userinfo: { enabled: false } },
  });
  await withServer(
    async ({ url, folder, keys }) => {
      const as = (subject, edit?) => logInAs(new Browser(url), subject, edit);
      await addMember(folder, "kim@example.com", "admin");

      provider.isDown = true;
      expect((await new Browser(url).call("/api/session/openid/begin", {})).status).toBe(502);
      const kim = await Browser.signedIn(url, { email: "kim@example.com", password: PASSWORD });
      provider.isDown = false;

      expect(await as("ann")).toBe("not_a_member");
      const { body } = await callApi(`${url}/api/members/invite`, keys.secret, {
        email: "ann@example.com",
        role: "analyst",
      });
      expect(body.link).toContain(`${HOME}/#/default/?invitation=`);
      await folder.members.setDefaultRole("viewer", operatorOf());
      const outcomes = {};
      for (const subject of [...Object.keys(users), "cancel"]) outcomes[subject] = await as(subject);
      expect(outcomes).toEqual({
        ...{ ann: "analyst", bob: "viewer", kim: "admin", laterAnn: "not_a_member", cancel: "provider_refused" },
        ...{ silent: "unverified_email", textual: "unverified_email" },
        ...{ nameless: "no_email", kelvin: "no_email", twice: "no_email" },
        ...{ below: "domain_not_allowed", alike: "domain_not_allowed" },
      });
      expect(await kim.access()).toBeNull();
      expect(folder.accounts.byEmail("kim@example.com").passwordHash).toBeUndefined();
      await folder.members.remove("bob@example.com", operatorOf());
      expect(await as("bob")).toBe("not_a_member");

      expect(await as("ann", (params) => params.set("nonce", "another"))).toBe("provider_failed");
      const [thief, victim] = [new Browser(url), new Browser(url)];
      const stolen = new URLSearchParams(await visitProvider(victim, "ann"));
      expect(await finish(thief, `${stolen}`)).toBe("wrong_state");
      // With a state of their own, the thief still lacks the PKCE verifier.
      stolen.set("state", new URLSearchParams(await visitProvider(thief, "cancel")).get("state"));
      expect(await finish(thief, `${stolen}`)).toBe("provider_refused");

      const elsewhere = await thief.call("/api/session/openid/begin", {}, { origin: url });
      expect(elsewhere.body.error.message).toContain(`works only at ${HOME}.`);
      const { headers } = await fetch(`${url}/api/session/openid/callback?state=//example.org&a=%0d%0a`, {
        redirect: "manual",
        headers: { "x-forwarded-host": "example.org" },
      });
      expect(headers.get("location")).toBe(`${HOME}/#/?openid=state%3D%2F%2Fexample.org%26a%3D%250d%250a`);
    },
    { ...provider.serve, log },
  );
});

test("a private Google account with a work address is not the company's", () => {
  const settings = { issuer: new URL("https://accounts.google.com"), domains: ["example.com", "gmail.com"] };
  const emailOf = (claims) => allowedUser(claims, claims, settings).email;
  expect(() => emailOf(verified("ann@example.com"))).toThrow("is a private Google account");
  expect(emailOf({ ...verified("ann@example.com"), hd: "example.com" })).toBe("ann@example.com");
  expect(emailOf(verified("example@gmail.com"))).toBe("example@gmail.com");
});

test("Microsoft Entra's claim stands in for email_verified, and does not overrule it", () => {
  const settings = { issuer: new URL("https://login.example.com"), domains: ["example.com"] };
  const emailOf = (claims) => allowedUser({}, { email: "ann@example.com", ...claims }, settings).email;
  expect(emailOf({ xms_edov: true })).toBe("ann@example.com");
  for (const claims of [{}, { xms_edov: false }, { xms_edov: true, email_verified: false }])
    expect(() => emailOf(claims)).toThrow("does not say that ann@example.com is verified");
});

test("serve names what is wrong with its options, and starts while the provider is down", async () => {
  const provider = await startProvider(HOME, { ann: verified("ann@example.com") });
  const env = {
    FOOTFALL_PUBLIC_URL: `${HOME}/`,
    FOOTFALL_OIDC_ISSUER: provider.issuer,
    FOOTFALL_OIDC_CLIENT_ID: "footfall",
    FOOTFALL_OIDC_CLIENT_SECRET: provider.serve.openId.clientSecret,
    FOOTFALL_OIDC_DOMAINS: "example.org, Example.com",
  };
  await withShell(async (shell) => {
    const complaint = async (flags) => (await shell.run(`serve --port 0 ${flags}`)).stderr;
    expect(await complaint("--oidc-client-id footfall")).toContain(
      "also needs --oidc-issuer, FOOTFALL_OIDC_CLIENT_SECRET, --oidc-domains and --public-url.",
    );
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    expect(await complaint("--oidc-issuer http://localhost.example.com")).toContain("needs https://");
    expect(await complaint("--oidc-domains *.example.com")).toContain('"*.example.com" is not a domain.');
    for (const bad of ["footfall.example.com", `${HOME}/#/default`])
      expect(await complaint(`--public-url ${bad}`)).toContain("The public URL must be an address such as");

    provider.isDown = true;
    const { url } = await shell.serve([], env);
    expect(await shell.output("link")).toContain(`${HOME}/#/default/?link=`);
    provider.isDown = false;
    expect(await logInAs(new Browser(url), "ann")).toBe("not_a_member");
  });
});
