import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import type { FastifyInstance } from "fastify";

/** Built from `web/tracker`. The path is the same from `src/` and from `dist/`. */
const SCRIPT_FILE = new URL("../../dist/footfall.js", import.meta.url);

/** An upgrade reaches visitors within an hour, and no page waits for the check. */
const CACHE_CONTROL = "public, max-age=3600, stale-while-revalidate=86400";

export async function browserScript(app: FastifyInstance): Promise<void> {
  const plain = await readFile(SCRIPT_FILE);
  const gzipped = gzipSync(plain, { level: 9 });
  const tag = `"${hash("sha256", plain, "base64url")}"`;

  app.get("/footfall.js", (request, reply) => {
    reply.headers({
      "cache-control": CACHE_CONTROL,
      // Weak, because it stands for both encodings.
      etag: `W/${tag}`,
      vary: "accept-encoding",
      // For pages that check the script's integrity, or that are isolated from other origins.
      "access-control-allow-origin": "*",
      "cross-origin-resource-policy": "cross-origin",
    });
    if (request.headers["if-none-match"]?.includes(tag)) return reply.code(304).send();
    reply.type("text/javascript; charset=utf-8");
    if (!acceptsGzip(request.headers["accept-encoding"])) return reply.send(plain);
    return reply.header("content-encoding", "gzip").send(gzipped);
  });
}

function acceptsGzip(header = ""): boolean {
  return header.split(",").some((choice) => {
    const [coding, weight = "1"] = choice.toLowerCase().replaceAll(" ", "").split(";q=");
    return coding === "gzip" && Number(weight) > 0;
  });
}
