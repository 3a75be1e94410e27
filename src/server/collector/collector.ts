import type { FastifyCorsOptions } from "@fastify/cors";
import cors from "@fastify/cors";
import type { FastifyInstance, FastifyRequest, RouteHandlerMethod } from "fastify";
import type { Folder } from "../../library/folder.ts";
import { UsedSignatures } from "../../store/folder/used-signatures.ts";
import type { RequestBudget } from "../http/request-budget.ts";
import { ASSIGN_ROUTE, assign } from "./assign.ts";
import { collect } from "./collect.ts";
import { ENDPOINTS, type Route } from "./endpoints.ts";
import type { Locate } from "./sender.ts";
import { START_UP_CALLS } from "./start-up.ts";
import type { Exchange } from "./store-calls.ts";
import { receiveWebhook, WEBHOOK_ROUTES } from "./webhooks.ts";

export const COLLECTOR_ROUTES: readonly Route[] = [...ENDPOINTS, ...WEBHOOK_ROUTES, ASSIGN_ROUTE, ...START_UP_CALLS];

/** Any site may write, and Mixpanel sends credentials. That is safe because these routes never read the dashboard's cookie. */
const OPEN_TO_ALL: FastifyCorsOptions = {
  origin: true,
  credentials: true,
  methods: ["GET", "POST"],
  exposedHeaders: ["retry-after"],
  maxAge: 86_400,
};

/** The routes that the vendors' SDKs and webhooks send to. A write key selects its project. */
export async function collector(
  app: FastifyInstance,
  { folder, budget, locate }: { folder: Folder; budget: RequestBudget; locate: Locate },
): Promise<void> {
  // The plugin answers preflights for every path, as the route "*". Only the collector's are open to other sites.
  await app.register(cors, {
    delegator: async ({ routeOptions }: FastifyRequest) => (routeOptions.url === "*" ? { origin: false } : OPEN_TO_ALL),
  });
  for (const url of new Set(COLLECTOR_ROUTES.map((route) => route.url)))
    app.options(url, (_, reply) => reply.code(204).send());

  app.addHook("onRequest", (_, reply, done) => {
    // Mixpanel writes with GET, which no cache may answer.
    reply.header("cache-control", "no-store");
    done();
  });

  const add = ({ method, url }: Route, handle: (exchange: Exchange) => Promise<unknown>): void => {
    const handler: RouteHandlerMethod = (request, reply) =>
      budget.using((share) => handle({ folder, share, request, reply }));
    app.route({ method, url, exposeHeadRoute: false, handler });
  };
  for (const endpoint of ENDPOINTS) add(endpoint, (exchange) => collect(endpoint, locate, exchange));
  const used = new UsedSignatures(folder.path);
  for (const route of WEBHOOK_ROUTES) add(route, (exchange) => receiveWebhook(route.vendor, used, exchange));
  add(ASSIGN_ROUTE, assign);
  for (const { method, url, type = "application/json", answer } of START_UP_CALLS)
    app.route({ method, url, handler: (request, reply) => reply.type(type).send(answer(request)) });
}
