import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import type { Folder } from "../library/folder.ts";
import { validate } from "../model/validation.ts";
import { admit } from "./caller.ts";
import { HttpError } from "./errors.ts";
import { type Upload, uploadsOf } from "./uploads.ts";

export const UPLOAD_ROUTE = {
  method: "POST",
  url: "/api/uploads",
  summary: "Upload a file, as the body, to preview and import it",
  /** The name is what messages call the file. Folders in it may give the keys of a partition. */
  query: z.strictObject({ name: z.string().min(1).max(4_096) }),
} as const;

/** The body goes to disk as it comes, whatever its type. */
export async function uploadRoute(app: FastifyInstance, { folder }: { folder: Folder }): Promise<void> {
  const { method, url, query } = UPLOAD_ROUTE;
  app.route({
    method,
    url,
    handler: async (request, reply): Promise<Upload> => {
      const { projectName } = admit(request, "secret");
      app.connections.trust(request, { isUpload: true });
      const { name } = validate(query, { ...(request.query as object) }, "request");
      // An owner may name a project that does not exist.
      const { name: project } = folder.project(projectName);
      reply.header("cache-control", "no-store");
      return uploadsOf(folder).receive(project, name, lengthOf(request), bodyOf(request));
    },
  });
}

/** Node reads no more than this, so the limits can be checked up front. */
function lengthOf({ headers }: FastifyRequest): number {
  if (headers["content-length"] !== undefined) return Number(headers["content-length"]);
  throw new HttpError(411, "length_required", "An upload needs a Content-Length header.");
}

async function* bodyOf({ raw }: FastifyRequest): AsyncGenerator<Buffer> {
  try {
    // The connection outlives a failed write, to carry the reason.
    yield* raw.iterator({ destroyOnReturn: false });
  } catch {
    throw new HttpError(400, "cut_short", "The upload was cut short.");
  } finally {
    raw.resume();
  }
}
