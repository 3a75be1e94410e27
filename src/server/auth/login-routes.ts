import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import type { Folder } from "../../library/folder.ts";
import { ACCESS_LEVELS } from "../../model/access.ts";
import { FootfallError } from "../../model/errors.ts";
import { HttpError } from "../http/errors.ts";
import { DASHBOARD_HEADER, type Login, type LoginAccess } from "../http/protocol.ts";
import type { Grant } from "./logins.ts";

const BODY_LIMIT_BYTES = 4 << 10;
const proofSchema = z.union([
  z.strictObject({ key: z.string().trim() }),
  z.strictObject({ link: z.string() }),
  z.strictObject({ email: z.string().trim().toLowerCase(), password: z.string() }),
]);

/** Signing in to the dashboard, and out. */
export async function loginRoutes(app: FastifyInstance, { folder }: { folder: Folder }): Promise<void> {
  const { authenticator } = app;
  const { logins, cookie } = authenticator;

  const describe = (grant?: Grant): Login => {
    const ways = { hasOpenId: false, hasAccounts: folder.accounts.exist() };
    if (!grant) return { access: null, projects: [], ...ways };
    const account = "accountId" in grant ? folder.accounts.byId(grant.accountId) : undefined;
    const projects = folder.projects().flatMap((project) => {
      const caller = authenticator.callerIn(project.name, grant);
      return caller ? { ...project, access: caller.access } : [];
    });
    // An owner is one even where no project is left.
    const held = [authenticator.callerIn("", grant), ...projects].map((one) => one?.access);
    return {
      access: ACCESS_LEVELS.findLast((level): level is LoginAccess => held.includes(level as LoginAccess)) ?? null,
      account: account && { email: account.email, name: account.name, hasPassword: !!account.passwordHash },
      projects,
      ...ways,
    };
  };
  const endLogin = async (request: FastifyRequest): Promise<void> => {
    const token = cookie.read(request);
    if (token) await logins.end(token);
  };

  app.addHook("onRequest", async ({ method, headers }, reply) => {
    reply.header("cache-control", "no-store");
    // Otherwise another site could sign a visitor out, or in to a project of its choosing.
    if (method === "POST" && !(DASHBOARD_HEADER in headers))
      throw new HttpError(403, "forbidden", `Signing in or out needs the header ${DASHBOARD_HEADER}.`);
  });

  app.get("/api/session", async (request) => {
    const token = cookie.read(request);
    return describe(token ? logins.find(token) : undefined);
  });

  app.post("/api/session", { bodyLimit: BODY_LIMIT_BYTES }, async (request, reply) => {
    const { data: proof } = proofSchema.safeParse(request.body);
    if (!proof)
      throw new FootfallError(
        "bad_request",
        'Send {"email": EMAIL, "password": PASSWORD}, {"key": KEY} or {"link": TOKEN}.',
      );
    const grant =
      "email" in proof
        ? await authenticator.checkPassword(request, proof)
        : "key" in proof
          ? authenticator.checkKey(request, proof.key)
          : authenticator.redeemLink(request, proof.link);
    cookie.write(reply, await logins.begin(grant));
    await endLogin(request);
    return describe(grant);
  });

  app.post("/api/session/end", { bodyLimit: BODY_LIMIT_BYTES }, async (request, reply) => {
    await endLogin(request);
    cookie.write(reply, null);
    return describe();
  });
}
