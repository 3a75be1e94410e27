import type { FastifyReply, FastifyRequest } from "fastify";
import type { Folder } from "../../library/folder.ts";
import { ACCESS_LEVELS } from "../../model/access.ts";
import type { Account } from "../../store/folder/team.ts";
import { HttpError } from "../http/errors.ts";
import type { Login, LoginAccess } from "../http/protocol.ts";
import { type IsTrusted, unsharedAddressOf } from "../http/proxies.ts";
import type { Authenticator } from "./authenticator.ts";
import { DeviceCookie } from "./device-cookie.ts";
import type { Grant } from "./logins.ts";
import type { OpenIdSettings } from "./openid-settings.ts";
import { PasswordLimit } from "./password-limit.ts";

export interface LoginSettings {
  readonly folder: Folder;
  readonly isTrusted: IsTrusted;
  readonly openId: OpenIdSettings | undefined;
}

/** What the ways of logging in have in common: checking a password, and beginning, describing and ending a login. */
export class BrowserLogins {
  readonly #authenticator: Authenticator;
  readonly #settings: LoginSettings;
  readonly #devices: DeviceCookie;
  readonly #limit = new PasswordLimit();

  constructor(authenticator: Authenticator, settings: LoginSettings) {
    this.#authenticator = authenticator;
    this.#settings = settings;
    this.#devices = new DeviceCookie(settings.folder.path);
  }

  describe(request: FastifyRequest): Login {
    return this.#describe(this.#grantOf(request));
  }

  /** The account that the browser is logged in to. */
  accountOf(request: FastifyRequest): Account | undefined {
    return this.#accountWith(this.#grantOf(request));
  }

  async checkPassword(request: FastifyRequest, email: string, password: string): Promise<Account> {
    const account = await this.withPassword(request, email, password);
    if (account) return account;
    throw new HttpError(401, "unauthorized", "The e-mail address or the password is wrong.");
  }

  withPassword(request: FastifyRequest, email: string, password: string): Promise<Account | undefined> {
    const { folder, isTrusted } = this.#settings;
    const device = this.#devices.deviceOf(request, folder.accounts.byEmail(email));
    const address = unsharedAddressOf(request, isTrusted);
    return this.#limit.check({ email, device, address }, () => folder.accounts.withPassword(email, password));
  }

  /** It replaces the login that the browser had. */
  async begin(reply: FastifyReply, grant: Grant): Promise<Login> {
    const { cookie, logins } = this.#authenticator;
    const account = this.#accountWith(grant);
    cookie.write(reply, await logins.begin(grant));
    if (account) this.#devices.remember(reply, account);
    await this.#endStored(reply.request);
    return this.#describe(grant);
  }

  async end(reply: FastifyReply): Promise<Login> {
    await this.#endStored(reply.request);
    this.#authenticator.cookie.write(reply, null);
    return this.#describe(undefined);
  }

  #describe(grant: Grant | undefined): Login {
    const { folder, openId } = this.#settings;
    const ways = { hasOpenId: openId !== undefined, hasAccounts: folder.accounts.exist() };
    if (!grant) return { access: null, projects: [], ...ways };
    const account = this.#accountWith(grant);
    const projects = folder.projects().flatMap((project) => {
      const caller = this.#authenticator.callerIn(project.name, grant);
      return caller ? { ...project, access: caller.access } : [];
    });
    // An owner is one even where no project is left.
    const held = [this.#authenticator.callerIn("", grant), ...projects].map((one) => one?.access);
    return {
      access: ACCESS_LEVELS.findLast((level): level is LoginAccess => held.includes(level as LoginAccess)) ?? null,
      account: account && { email: account.email, name: account.name, hasPassword: !!account.passwordHash },
      projects,
      ...ways,
    };
  }

  #grantOf(request: FastifyRequest): Grant | undefined {
    const token = this.#authenticator.cookie.read(request);
    return token ? this.#authenticator.logins.find(token) : undefined;
  }

  #accountWith(grant: Grant | undefined): Account | undefined {
    return grant && "accountId" in grant ? this.#settings.folder.accounts.byId(grant.accountId) : undefined;
  }

  async #endStored(request: FastifyRequest): Promise<void> {
    const token = this.#authenticator.cookie.read(request);
    if (token) await this.#authenticator.logins.end(token);
  }
}
