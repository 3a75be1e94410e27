import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import type { Folder } from "../../library/folder.ts";
import { FootfallError } from "../../model/errors.ts";
import { HttpError } from "../http/errors.ts";
import { DASHBOARD_HEADER, type Login } from "../http/protocol.ts";
import { callerOf } from "./authenticator.ts";
import type { Grant } from "./logins.ts";

const BODY_LIMIT_BYTES = 4 << 10;
const proofSchema = z.union([z.strictObject({ key: z.string().trim() }), z.strictObject({ link: z.string() })]);

/** Signing in to the dashboard, and out. */
export async function loginRoutes(app: FastifyInstance, { folder }: { folder: Folder }): Promise<void> {
  const { authenticator } = app;
  const { logins, cookie } = authenticator;

  const describe = (grant?: Grant): Login => ({
    access: grant ? callerOf(grant.access).access : null,
    projects: folder.projects().filter(({ name }) => grant?.access === "owner" || name === grant?.project),
  });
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
    if (!proof) throw new FootfallError("bad_request", 'Send either {"key": KEY} or {"link": TOKEN}.');
    const grant =
      "key" in proof ? authenticator.checkKey(request, proof.key) : authenticator.redeemLink(request, proof.link);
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
