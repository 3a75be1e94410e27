import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";

declare module "fastify" {
  interface FastifyInstance {
    readonly publicUrl: string | undefined;
  }
}

const LOOPBACK_OF: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Where a listening server is reached from its own machine. */
export function urlOf({ server }: FastifyInstance): string {
  const { address, port } = server.address() as AddressInfo;
  const host = LOOPBACK_OF[address] ?? address;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** Where people open the dashboard, as far as the server knows. A request's `Host` is not believed. */
export function publicUrlOf(app: FastifyInstance): string {
  return app.publicUrl ?? urlOf(app);
}

/** A new link that signs an owner in once. A browser sends nothing after the `#`, so no proxy logs the token. */
export function loginLink(app: FastifyInstance, projectName: string): string {
  return `${publicUrlOf(app)}/#/${projectName}/?link=${app.authenticator.logins.issueLink()}`;
}
