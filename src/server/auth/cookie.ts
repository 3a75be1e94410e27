import { hash } from "node:crypto";
import { parse, serialize } from "cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import { SECOND_MS } from "../../model/duration.ts";
import { DASHBOARD_HEADER } from "../http/protocol.ts";

/** One of the dashboard's cookies. They are read only here, so the routes that are open to other sites never see them. */
export class Cookie {
  readonly #name: string;
  readonly #lifeMs: number;

  /** Cookies ignore ports, so two servers on one host each need names of their own. */
  constructor(folderPath: string, lifeMs: number, suffix = "") {
    this.#name = `footfall_${hash("sha256", folderPath).slice(0, 12)}${suffix}`;
    this.#lifeMs = lifeMs;
  }

  read({ headers }: FastifyRequest): string | undefined {
    return DASHBOARD_HEADER in headers ? parse(headers.cookie ?? "")[this.#name] : undefined;
  }

  /** `null` takes the cookie away. */
  write(reply: FastifyReply, value: string | null): void {
    const { headers } = reply.request;
    const cookie = serialize(this.#name, value ?? "", {
      path: "/",
      httpOnly: true,
      sameSite: "strict",
      // `origin` shows that the page is secure even if the TLS proxy sends no `x-forwarded-proto`.
      secure: [headers["x-forwarded-proto"], headers.origin].some((value) => /^https\b/i.test(String(value))),
      maxAge: value === null ? 0 : this.#lifeMs / SECOND_MS,
    });
    reply.header("set-cookie", cookie);
  }
}
