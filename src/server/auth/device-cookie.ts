import { createHmac } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { isSameSecret } from "../../library/folder.ts";
import { newSecret } from "../../library/team/secrets.ts";
import { DAY_MS } from "../../model/duration.ts";
import type { Account } from "../../store/folder/team.ts";
import { Cookie } from "./cookie.ts";

const LIFE_MS = 365 * DAY_MS;
/** For a browser that several people use. */
const MAX_ACCOUNTS = 5;

/**
 * Shows that a browser has logged in to an account before, which earns it a limit on wrong passwords of its own. It
 * logs nobody in. It is signed with the account's secret, so it outlasts a restart, and ends with a new password.
 */
export class DeviceCookie {
  readonly #cookie: Cookie;

  constructor(folderPath: string) {
    this.#cookie = new Cookie(folderPath, LIFE_MS, "_device");
  }

  /** What tells this browser from the account's others, if it is one of them. */
  deviceOf(request: FastifyRequest, account: Account | undefined): string | undefined {
    // The same work with no account, so that the time does not tell who has one.
    const key = account?.loginSecret ?? "";
    const device = this.#read(request).find((one) => isSameSecret(one, signed(one.split(".")[0], key)));
    return account && device;
  }

  remember(reply: FastifyReply, account: Account): void {
    const own = this.deviceOf(reply.request, account) ?? signed(newSecret(), account.loginSecret);
    const devices = new Set([own, ...this.#read(reply.request)]);
    this.#cookie.write(reply, [...devices].slice(0, MAX_ACCOUNTS).join("~"));
  }

  #read(request: FastifyRequest): string[] {
    return this.#cookie.read(request)?.split("~", MAX_ACCOUNTS) ?? [];
  }
}

function signed(id: string, key: string): string {
  return `${id}.${createHmac("sha256", key).update(id).digest("base64url")}`;
}
