import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

/** Resolves to a free loopback port, at which `handle` answers until the test ends. */
export async function listen(handle, tls?) {
  const server = (tls ? createTlsServer(tls, handle) : createServer(handle)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return server.address().port;
}

/**
 * A real OpenID provider, for a Footfall at `publicUrl`. `users` has each subject's claims, and its login page has a
 * link for each.
 */
export async function startProvider(publicUrl, users, configuration = {}) {
  const handle = { isDown: false };
  const port = await listen(async (request, reply) => {
    if (handle.isDown) return request.destroy();
    const { pathname, searchParams } = new URL(request.url, issuer);
    if (!pathname.startsWith("/interaction/")) return provider.callback()(request, reply);
    const accountId = searchParams.get("as");
    if (accountId === null) {
      const links = [...Object.keys(users), "cancel"].map((name) => `<a href="?as=${name}">${name}</a>`);
      return reply.setHeader("content-type", "text/html").end(links.join(" "));
    }
    if (accountId === "cancel") return provider.interactionFinished(request, reply, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "footfall" });
    grant.addOIDCScope("openid email profile");
    await provider.interactionFinished(request, reply, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  const issuer = `http://127.0.0.1:${port}`;
  const clientSecret = "a secret: with+odd/marks";
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: "footfall",
        client_secret: clientSecret,
        redirect_uris: [`${publicUrl}/api/session/openid/callback`],
      },
    ],
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...users[sub] }) }),
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    cookies: { keys: ["for the tests"] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    ...configuration,
  });
  const openId = { issuer: new URL(issuer), clientId: "footfall", clientSecret, domains: ["example.com"] };
  return Object.assign(handle, { issuer, serve: { publicUrl, openId } });
}

export const verified = (email, name?) => ({ email, email_verified: true, name });
