import { hash } from "node:crypto";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import * as z from "zod";
import type { Folder } from "../../library/folder.ts";
import type { Board, SavedQuestion } from "../../library/saved/documents.ts";
import { isLinkSecret } from "../../library/saved/public-links.ts";
import { FootfallError } from "../../model/errors.ts";
import { validate } from "../../model/validation.ts";
import { isPersonalReport } from "../../query/personal.ts";
import { describeError } from "../http/errors.ts";
import { PROJECT_HEADER } from "../http/protocol.ts";
import { answerCard } from "./answer-card.ts";
import { LINK_HEADER, PUBLIC_ANSWER_MS, type PublicBoard } from "./protocol.ts";

export const PUBLIC_ROUTES = {
  publicBoard: { path: "/api/public/board", summary: "List a public board's cards", input: z.strictObject({}) },
  publicCard: {
    path: "/api/public/card",
    summary: "Answer one card of a public board",
    input: z.strictObject({ id: z.string().min(1).describe("The card's id.") }),
  },
} as const;

/** For all links and visitors together. */
export const PUBLIC_LIMITS = { requests: 200, lookups: 2, questions: 1, cachedCharacters: 16 << 20 } as const;

interface Reply {
  readonly status: number;
  readonly json: string;
}

/** What a public link can call. These are no operations: a link is no caller, and so can reach none. */
export async function publicRoutes(app: FastifyInstance, { folder }: { folder: Folder }): Promise<void> {
  const [lookUp, work] = [pLimit(PUBLIC_LIMITS.lookups), pLimit(PUBLIC_LIMITS.questions)];
  const running = new Map<string, Promise<Reply>>();
  const cache = new LRUCache<string, Reply>({
    ttl: PUBLIC_ANSWER_MS,
    maxSize: PUBLIC_LIMITS.cachedCharacters,
    sizeCalculation: ({ json }, key) => json.length + key.length,
  });
  const closing = new AbortController();
  app.addHook("preClose", async () => closing.abort(busy("The server is stopping.")));
  app.addHook("onRequest", async (_, reply) => void reply.header("cache-control", "no-store"));

  let open = 0;
  async function admit<Result>(handle: () => Promise<Result>): Promise<Result> {
    if (open >= PUBLIC_LIMITS.requests) throw busy("Too many people are looking at public boards. Try again shortly.");
    open++;
    return handle().finally(() => open--);
  }

  /** It reads the store each time, so that a revoked link ends at once. Every kind of miss gets the same reply. */
  async function boardOf(
    { headers }: FastifyRequest,
    cardId?: string,
  ): Promise<{ name: string; board: Board; questions: SavedQuestion[] }> {
    const [name, secret] = [String(headers[PROJECT_HEADER] ?? ""), String(headers[LINK_HEADER] ?? "")];
    // Passive, so that wrong secrets keep no idle project open.
    const find = async () => folder.has(name) && folder.passiveProject(name).publicLinks.open(secret, cardId);
    const found = isLinkSecret(secret) && (await lookUp(find));
    if (found) return { name, ...found };
    throw new FootfallError("not_found", "This link does not work. It may have been revoked.", { kind: "missing" });
  }

  app.get(PUBLIC_ROUTES.publicBoard.path, (request) =>
    admit(async (): Promise<PublicBoard> => {
      const { name, board, questions } = await boardOf(request);
      validate(PUBLIC_ROUTES.publicBoard.input, { ...(request.query as object) }, "request");
      const glossary = await folder.project(name).definitions.glossary();
      // The name of a question about one person may be theirs.
      const named = questions.filter(({ report }) => !isPersonalReport(report, glossary));
      const nameOf = (id: string): string | undefined => named.find((question) => question.id === id)?.name;
      const cards = board.cards.map(({ id, text, width, height }) => ({ id, name: nameOf(id), text, width, height }));
      return { name: board.name, cards };
    }),
  );

  app.get(PUBLIC_ROUTES.publicCard.path, (request, reply) =>
    admit(async () => {
      const query = { ...(request.query as { id?: string }) };
      const { name, board, questions } = await boardOf(request, query.id ?? "");
      validate(PUBLIC_ROUTES.publicCard.input, query, "request");
      if (questions.length === 0)
        throw new FootfallError("not_found", "The board has no such card.", { kind: "missing" });
      const [{ id, report }] = questions;
      const key = hash("sha256", JSON.stringify([name, id, report, board.settings]));

      // It goes on if its visitor leaves, and a refusal is kept too, so that reloading can never start it over.
      const answer = async (): Promise<Reply> => {
        const result = await work(async () => answerCard(folder.project(name), report, board.settings, closing.signal))
          .then((card) => ({ status: 200, json: JSON.stringify(card) }))
          .catch((thrown) => {
            const { status, error } = describeError(thrown, request.log, false);
            return { status, json: JSON.stringify({ error }) };
          });
        cache.set(key, result);
        running.delete(key);
        return result;
      };
      const cached = cache.get(key);
      if (!cached && !running.has(key)) running.set(key, answer());
      const { status, json } = cached ?? (await (running.get(key) as Promise<Reply>));
      reply.code(status).type("application/json");
      return json;
    }),
  );
}

function busy(message: string): FootfallError {
  return new FootfallError("busy", message, { kind: "busy" });
}
