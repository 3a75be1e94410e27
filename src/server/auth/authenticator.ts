import type { FastifyRequest } from "fastify";
import { type Folder, isSameSecret } from "../../library/folder.ts";
import type { Access } from "../../model/access.ts";
import { quoted } from "../../model/text.ts";
import { type Caller, OPERATOR, requireAccess } from "../../operations/operation.ts";
import { isGeneratedKey } from "../../store/folder/data-folder.ts";
import { HttpError } from "../http/errors.ts";
import { DASHBOARD_HEADER, PROJECT_HEADER } from "../http/protocol.ts";
import { addressOf } from "../http/proxies.ts";
import { FailedAttempts } from "./failed-attempts.ts";
import { LoginCookie } from "./login-cookie.ts";
import type { Grant, Logins } from "./logins.ts";

declare module "fastify" {
  interface FastifyInstance {
    readonly authenticator: Authenticator;
  }
}

export interface HttpCaller extends Caller {
  /** Set if a cookie signed the request in. */
  readonly loginToken?: string;
}

/** Identifies the caller, and refuses one with too little access before any of the body is read. */
export function requireCaller(request: FastifyRequest, needed: Access): HttpCaller {
  const caller = request.server.authenticator.identify(request);
  requireAccess(caller, needed);
  return caller;
}

/** Tells who a request is from: by the operator's token, a key, a link, or a login's cookie. */
export class Authenticator {
  readonly logins: Logins;
  readonly cookie: LoginCookie;
  readonly #folder: Folder;
  readonly #operatorToken: string;
  readonly #attempts = new FailedAttempts();

  constructor(folder: Folder, logins: Logins, operatorToken: string) {
    this.logins = logins;
    this.cookie = new LoginCookie(folder.path);
    this.#folder = folder;
    this.#operatorToken = operatorToken;
  }

  identify(request: FastifyRequest): HttpCaller {
    const key = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    if (key === undefined) return this.#identifyLogin(request);
    if (isSameSecret(key, this.#operatorToken))
      return { ...OPERATOR, projectName: projectNamedBy(request) ?? "default" };
    const { access, project } = this.checkKey(request, key);
    const named = projectNamedBy(request) ?? project;
    if (named !== project)
      throw new HttpError(403, "forbidden", `This key is of the project ${quoted(project)}, not of ${quoted(named)}.`);
    return { ...callerOf(access), projectName: project };
  }

  checkKey(request: FastifyRequest, key: string): Grant & { project: string } {
    const found = this.#attempts.limit(addressOf(request), !isGeneratedKey(key), () => this.#folder.findKey(key));
    if (!found) throw new HttpError(401, "unauthorized", 'No project has this key. "footfall keys" shows them.');
    if (found.kind === "write")
      throw new HttpError(403, "forbidden", "A write key can read nothing. Use the read or secret key.");
    return { access: found.kind, project: found.project };
  }

  redeemLink(request: FastifyRequest, link: string): Grant {
    const grant = this.#attempts.limit(addressOf(request), false, () => this.logins.redeemLink(link));
    if (grant) return grant;
    throw new HttpError(401, "bad_link", 'This link has been used or has expired. "footfall link" prints a new one.');
  }

  #identifyLogin(request: FastifyRequest): HttpCaller {
    if (!(DASHBOARD_HEADER in request.headers))
      throw new HttpError(401, "unauthorized", "Send a read or secret key as: Authorization: Bearer KEY");
    const loginToken = this.cookie.read(request);
    const grant = loginToken && this.logins.find(loginToken);
    if (!grant) throw new HttpError(401, "unauthorized", "You are signed out. Sign in again.");
    const projectName = projectNamedBy(request) ?? grant.project ?? "default";
    if (grant.access !== "owner" && projectName !== grant.project)
      throw new HttpError(403, "forbidden", `You are signed in to the project ${quoted(grant.project)} only.`);
    return { ...callerOf(grant.access), projectName, loginToken };
  }
}

export function callerOf(access: Grant["access"]): { access: Exclude<Access, "operator">; by: string } {
  return { access: access === "secret" ? "admin" : access, by: access === "owner" ? "an owner" : `the ${access} key` };
}

function projectNamedBy({ headers }: FastifyRequest): string | undefined {
  const name = headers[PROJECT_HEADER];
  try {
    return name === undefined ? undefined : decodeURIComponent(String(name));
  } catch {
    throw new HttpError(400, "bad_request", `The ${PROJECT_HEADER} header is not percent-encoded text.`);
  }
}
