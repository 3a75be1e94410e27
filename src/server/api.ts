import { PassThrough } from "node:stream";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { type Folder, isSameSecret } from "../library/folder.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import { parseJson } from "../sources/json.ts";
import { describeError, HttpError } from "./errors.ts";
import { type Access, type Context, OPERATIONS, type Operation, perform } from "./operations.ts";
import { PROGRESS_TYPE, PROJECT_HEADER, type ProgressLine } from "./wire.ts";

interface Caller {
  readonly access: Access;
  readonly projectName: string;
}

const RANK: Record<Access, number> = { read: 1, secret: 2, operator: 3 };
const BODY_LIMIT_BYTES = 4 << 20;

/** The routes under `/api`. A key selects its project, and reaches no other. */
export async function api(app: FastifyInstance, { folder, token }: { folder: Folder; token: string }): Promise<void> {
  const callers = new WeakMap<FastifyRequest, Caller>();

  // Whatever type curl gives the body, it is JSON. That is safe because no cookie signs a request in.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    "*",
    { parseAs: "string", bodyLimit: BODY_LIMIT_BYTES },
    async (_: FastifyRequest, body: string) => {
      try {
        return body === "" ? undefined : parseJson(body);
      } catch (error) {
        throw new FootfallError("bad_json", `The body is not JSON: ${messageOf(error)}`);
      }
    },
  );
  app.setErrorHandler((thrown, request, reply) => {
    const { status, error } = describeError(thrown, request.log, callers.get(request)?.access === "operator");
    if (status === 401) reply.header("www-authenticate", "Bearer");
    return reply.code(status).send({ error });
  });

  for (const operation of Object.values<Operation>(OPERATIONS)) {
    const [method, url] = operation.route.split(" ");
    app.route({
      method,
      url,
      // Before the body is read, so that a stranger cannot make the server parse anything.
      onRequest: async (request) => {
        const caller = identify(request, folder, token);
        if (RANK[caller.access] < RANK[operation.access]) {
          const needed = operation.access === "secret" ? "the secret key" : "the command line on the server";
          throw new HttpError(403, "forbidden", `This needs ${needed}.`);
        }
        callers.set(request, caller);
      },
      handler: (request, reply) => {
        const { access, projectName } = callers.get(request) as Caller;
        const input = method === "GET" ? { ...(request.query as object) } : (request.body ?? {});
        const context: Context = { folder, projectName, signal: whenAbandoned(reply) };
        reply.header("cache-control", "no-store");
        if (request.headers.accept !== PROGRESS_TYPE) return perform(operation, input, context);

        const lines = new PassThrough();
        const say = (line: ProgressLine): boolean => lines.write(`${JSON.stringify(line)}\n`);
        perform(operation, input, { ...context, onProgress: (progress) => say({ progress }) })
          .then(
            (result) => say({ result }),
            (error) => say(describeError(error, request.log, access === "operator")),
          )
          .finally(() => lines.end());
        return reply.type(PROGRESS_TYPE).send(lines);
      },
    });
  }
}

function identify({ headers }: FastifyRequest, folder: Folder, token: string): Caller {
  const key = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  if (key === undefined)
    throw new HttpError(401, "unauthorized", "Send a read or secret key as: Authorization: Bearer KEY");
  if (isSameSecret(key, token))
    return { access: "operator", projectName: decodeURIComponent(String(headers[PROJECT_HEADER] ?? "default")) };
  const found = folder.findKey(key);
  if (!found) throw new HttpError(401, "unauthorized", 'No project has this key. "footfall keys" shows them.');
  if (found.kind === "write")
    throw new HttpError(403, "forbidden", "A write key can read nothing. Use the read or secret key.");
  return { access: found.kind, projectName: found.project };
}

/** Work that nobody waits for any more is stopped. */
function whenAbandoned({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  raw.once("close", () => {
    if (!raw.writableFinished)
      controller.abort(new FootfallError("cancelled", "The caller hung up.", { kind: "busy" }));
  });
  return controller.signal;
}
