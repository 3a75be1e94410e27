import { rm } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { fastify } from "fastify";
import type { Folder } from "../library/folder.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import { generateKey, serverFilePath } from "../store/data-folder.ts";
import { writeWhole } from "../store/disk.ts";
import { api } from "./api.ts";
import type { ServerAddress } from "./wire.ts";

export interface ServerOptions {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
}

export interface Server {
  readonly url: string;
  /** Finishes the requests in hand. The folder stays open. */
  close(): Promise<void>;
}

const LOOPBACK_OF: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export async function startServer(folder: Folder, { host, port }: ServerOptions): Promise<Server> {
  const token = generateKey("operator");
  const app = fastify({ logger: { level: "warn", stream: process.stderr } });
  app.setNotFoundHandler((request, reply) =>
    reply
      .code(404)
      .send({ error: { code: "not_found", message: `There is no ${request.method} route at this path.` } }),
  );
  app.get("/health", async () => ({ status: "ok" }));
  app.get("/", async () => welcome(url));
  await app.register(api, { folder, token });

  try {
    await app.listen({ host, port });
  } catch (cause) {
    const message = `Cannot listen on ${host}, port ${port}: ${messageOf(cause)}. Pass another --port or --host.`;
    throw new FootfallError("cannot_listen", message, { kind: "fault", cause });
  }
  const url = urlOf(app.server.address() as AddressInfo);
  const addressFile = serverFilePath(folder.path);
  await writeWhole(addressFile, JSON.stringify({ url, token } satisfies ServerAddress));
  return {
    url,
    async close() {
      await rm(addressFile, { force: true });
      await app.close();
    },
  };
}

function urlOf({ address, port }: AddressInfo): string {
  const host = LOOPBACK_OF[address] ?? address;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

function welcome(url: string): string {
  return `Footfall is running.

Ask it from a terminal:

  footfall funnel view cart purchase --project NAME

Or over HTTP, with a key from "footfall keys --project NAME":

  curl ${url}/api/query -H "Authorization: Bearer KEY" \\
    -d '{"kind": "funnel", "steps": ["view", "cart", "purchase"]}'

"footfall projects" lists the projects; "serve --demo" adds one named demo.
`;
}
