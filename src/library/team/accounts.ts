import { randomUUID } from "node:crypto";
import * as z from "zod";
import { changed } from "../../model/audit.ts";
import { FootfallError } from "../../model/errors.ts";
import { validate } from "../../model/validation.ts";
import type { DataFolder } from "../../store/folder/data-folder.ts";
import { type Account, type Invitation, isUnexpired, roleOf, type Team, withAccount } from "../../store/folder/team.ts";
import { digest, hashPassword, isPassword, newSecret, passwordSchema } from "./secrets.ts";

const newPasswordSchema = z.object({ password: passwordSchema });
const newAccountSchema = newPasswordSchema.extend({ name: z.string().trim().max(100).optional() });

/** Someone whom an OpenID provider vouches for. The address is verified, allowed, and in lower case. */
export interface OpenIdUser {
  readonly issuer: string;
  readonly subject: string;
  readonly email: string;
  readonly name?: string;
}

/** What people do to their own accounts: join, prove who they are, and set a password. The server limits guesses. */
export class Accounts {
  readonly #data: () => DataFolder;

  constructor(data: () => DataFolder) {
    this.#data = data;
  }

  exist(): boolean {
    return this.#data().team.accounts.length > 0;
  }

  byId(id: string): Account | undefined {
    return this.#data().team.accounts.find((account) => account.id === id);
  }

  byEmail(email: string): Account | undefined {
    return this.#data().team.accounts.find((account) => account.email === email);
  }

  async withPassword(email: string, password: string): Promise<Account | undefined> {
    const stored = this.byEmail(email)?.passwordHash;
    const isRight = await isPassword(password, stored);
    // Read again, in case it was reset or removed during the hashing.
    const account = this.byEmail(email);
    return isRight && account?.passwordHash === stored ? account : undefined;
  }

  invitation(secret: string): Invitation | undefined {
    const hash = digest(secret);
    return this.#data().team.invitations.find((one) => one.hash === hash && isUnexpired(one));
  }

  /** Accepts an invitation for an address that has no account yet. */
  async join(secret: string, details: z.input<typeof newAccountSchema>): Promise<Account> {
    const { name, password } = validate(newAccountSchema, details, "request");
    const find = (): Invitation => {
      const invitation = orBadLink(this.invitation(secret));
      if (this.byEmail(invitation.email)) throw needsLogin(invitation);
      return invitation;
    };
    find();
    const passwordHash = await hashPassword(password);
    return this.#change((team) => {
      const invitation = find();
      return accept(team, { ...newAccount(invitation.email, name), passwordHash }, [invitation]);
    });
  }

  /** Accepts an invitation, if `accountId` is the invited account. The caller has checked that it is theirs. */
  accept(secret: string, accountId: string | undefined): Promise<Account> {
    return this.#change((team) => {
      const invitation = orBadLink(this.invitation(secret));
      const account = this.byEmail(invitation.email);
      if (!account || account.id !== accountId) throw needsLogin(invitation);
      return accept(team, account, [invitation]);
    });
  }

  /** The account that a reset link is for. */
  toReset(secret: string): Account | undefined {
    const hash = digest(secret);
    return this.#data().team.accounts.find(({ reset }) => reset?.hash === hash && isUnexpired(reset));
  }

  resetPassword(secret: string, password: string): Promise<Account> {
    return this.#setPassword(password, "Set a new password by a reset link", () => orBadLink(this.toReset(secret)));
  }

  /** For someone who has just given their old password. */
  changePassword({ id, loginSecret }: Account, password: string): Promise<Account> {
    return this.#setPassword(password, "Changed their password", () => {
      const account = this.byId(id);
      if (account?.loginSecret === loginSecret) return account;
      throw new FootfallError("conflict", "Your account was changed in the meantime.", { kind: "conflict" });
    });
  }

  /** The provider has checked the address, so its invitations need no link. Projects' default roles are added too. */
  withOpenId({ issuer, subject, email, name }: OpenIdUser): Promise<Account> {
    return this.#change((team) => {
      const known = team.accounts.find(({ openId }) => openId?.issuer === issuer && openId.subject === subject);
      const old = known ?? this.byEmail(email) ?? newAccount(email, name);
      if (!known && old.openId?.issuer === issuer)
        throw refused(
          `The account of ${email} belongs to someone who had that address before. An owner can remove it.`,
        );
      // Whoever chose the password never showed that the address was theirs, so it ends here, with their logins.
      const account = known ?? { ...old, openId: { issuer, subject }, ...withNewPassword(undefined) };
      const wasRemoved = (project: string): boolean =>
        team.removed.some((one) => one.project === project && [email, account.email].includes(one.email));
      const defaults = team.defaultRoles.filter(({ project }) => !roleOf(account, project) && !wasRemoved(project));
      const invitations = team.invitations.filter((one) => one.email === email && isUnexpired(one));
      const change = accept(team, account, [...defaults, ...invitations]);
      if (!change.account.isOwner && change.account.roles.length === 0)
        throw refused(`${email} is not a member of any project. Ask an admin for an invitation.`);
      return change;
    });
  }

  /** Every login of the account ends. `find` is called before and after the hashing, and throws to refuse. */
  async #setPassword(password: string, what: string, find: () => Account): Promise<Account> {
    validate(newPasswordSchema, { password }, "request");
    find();
    const passwordHash = await hashPassword(password);
    return this.#change((team) => {
      const account = { ...find(), ...withNewPassword(passwordHash) };
      const projects = account.isOwner ? [null] : account.roles.map(({ project }) => project);
      return { team, account, deeds: projects.map((project) => ({ project, what })) };
    });
  }

  async #change(edit: (team: Team) => AccountChange): Promise<Account> {
    const data = this.#data();
    let change!: AccountChange;
    await data.changeTeam((team) => {
      change = edit(team);
      return withAccount(change.team, change.account);
    });
    for (const { project, what } of change.deeds) await data.audit.add(project, change.account.email, changed(what));
    return change.account;
  }
}

interface AccountChange {
  readonly team: Team;
  readonly account: Account;
  /** For the audit log. */
  readonly deeds: readonly { readonly project: string | null; readonly what: string }[];
}

function newAccount(email: string, name: string | undefined): Account {
  return { id: randomUUID(), email, name: name || undefined, isOwner: false, roles: [], loginSecret: newSecret() };
}

function withNewPassword(passwordHash: string | undefined): Pick<Account, "passwordHash" | "reset" | "loginSecret"> {
  return { passwordHash, reset: undefined, loginSecret: newSecret() };
}

/** Gives an account roles, and uses up the invitations among them. Of two roles in one project, the later holds. */
function accept(team: Team, old: Account, offers: readonly Pick<Invitation, "project" | "role">[]): AccountChange {
  const roles = new Map(old.roles.map(({ project, role }) => [project, role]));
  for (const { project, role } of offers) if (role !== "owner") roles.set(project, role);
  const isOwner = old.isOwner || offers.some(({ role }) => role === "owner");
  return {
    team: { ...team, invitations: team.invitations.filter((one) => !offers.includes(one)) },
    account: { ...old, isOwner, roles: Array.from(roles, ([project, role]) => ({ project, role })) },
    deeds: offers.map(({ project, role }) => ({
      project: role === "owner" ? null : project,
      what: `Joined as ${role}`,
    })),
  };
}

export function orBadLink<Found>(found: Found | undefined): Found {
  if (found) return found;
  const message = "This link has been used, has expired or was taken back. Ask an admin for a new one.";
  throw new FootfallError("bad_link", message, { kind: "forbidden" });
}

function needsLogin({ email }: Invitation): FootfallError {
  return new FootfallError("needs_login", `Log in as ${email} to accept this invitation.`, { kind: "forbidden" });
}

function refused(message: string): FootfallError {
  return new FootfallError("not_a_member", message, { kind: "forbidden" });
}
