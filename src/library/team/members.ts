import * as z from "zod";
import { type Caller, hasAccess, ROLES, type Role } from "../../model/access.ts";
import { DAY_MS } from "../../model/duration.ts";
import { FootfallError } from "../../model/errors.ts";
import { compareText, counted, quoted, suggestion } from "../../model/text.ts";
import type { DataFolder } from "../../store/folder/data-folder.ts";
import {
  type Account,
  adminMayReset,
  type Invitation,
  isUnexpired,
  roleOf,
  type Team,
  withAccount,
} from "../../store/folder/team.ts";
import { digest, newSecret } from "./secrets.ts";

const INVITATION_MS = 7 * DAY_MS;
const RESET_MS = DAY_MS;
const MOST_INVITATIONS = 500;

export const emailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s@\p{C}]+@[^\s@\p{C}]+$/u, "expected an e-mail address.");

export const invitationSchema = z.strictObject({
  email: emailSchema,
  role: z.enum([...ROLES, "owner"]).describe("An `owner` has every project, and only an owner can invite one."),
});

export interface Member {
  readonly email: string;
  readonly name?: string;
  readonly role: Role | "owner";
  readonly logsInWith: readonly ("password" | "openid")[];
  /** Whether the caller may make a link that sets this member's password. */
  readonly canReset: boolean;
}

export interface MemberList {
  /** The owners too. In order of address. */
  readonly members: readonly Member[];
  readonly invitations: readonly Pick<Invitation, "email" | "role" | "invitedBy" | "expiresAt">[];
  /** What anyone gets who logs in through the OpenID provider with no invitation. */
  readonly defaultRole: Role | null;
}

/** A link's secret, which is not stored. */
export interface IssuedLink {
  readonly secret: string;
  readonly expiresAt: string;
}

/**
 * What admins do to a project's members. Access to a further project is only ever given by an invitation's link: an
 * account's address proves nothing, since the admin of any project could have made that account.
 */
export class Members {
  readonly #data: () => DataFolder;

  constructor(data: () => DataFolder) {
    this.#data = data;
  }

  list(caller: Caller): MemberList {
    const { team } = this.#data();
    const project = this.#data().entry(caller.projectName).name;
    const members = team.accounts.flatMap((account): Member[] => {
      const { email, name, passwordHash, openId } = account;
      const role = roleOf(account, project);
      const logsInWith = [...(passwordHash ? ["password" as const] : []), ...(openId ? ["openid" as const] : [])];
      return role ? [{ email, name, role, logsInWith, canReset: mayReset(caller, account) }] : [];
    });
    return {
      members: members.sort((a, b) => compareText(a.email, b.email)),
      invitations: team.invitations
        .filter((invitation) => isFor(invitation, project) && isUnexpired(invitation))
        .map(({ email, role, invitedBy, expiresAt }) => ({ email, role, invitedBy, expiresAt })),
      defaultRole: team.defaultRoles.find((one) => one.project === project)?.role ?? null,
    };
  }

  /** It replaces an earlier invitation of that address to this project. */
  async invite({ email, role }: z.output<typeof invitationSchema>, caller: Caller): Promise<IssuedLink> {
    const { projectName: project, by: invitedBy } = caller;
    const { issued, stored } = issueLink(INVITATION_MS, caller);
    await this.#change(caller, (team) => {
      if (role === "owner") requireOwner(caller, "invite an owner");
      const account = team.accounts.find((one) => one.email === email);
      const held = account && roleOf(account, project);
      if (held && (role !== "owner" || held === "owner")) {
        const message = `${email} is already a member, as ${held}. Change their role, or reset their password.`;
        throw new FootfallError("already_member", message, { path: "email" });
      }
      const invitations = withoutInvitations(team, email, caller);
      if (invitations.filter((one) => one.project === project).length >= MOST_INVITATIONS)
        throw new FootfallError("too_large", `A project has at most ${counted(MOST_INVITATIONS, "open invitation")}.`);
      return { ...team, invitations: [...invitations, { ...stored, email, project, role, invitedBy }] };
    });
    return issued;
  }

  /** An owner who is given a role is an owner no longer. Their tokens are lowered with them. */
  setRole(email: string, role: Role, caller: Caller): Promise<void> {
    const project = caller.projectName;
    return this.#change(caller, (team) => {
      const account = memberOf(team, email, project);
      if (account.isOwner) requireOwner(caller, "change an owner's role");
      const roles = [...account.roles.filter((one) => one.project !== project), { project, role }];
      return withAccount(team, { ...account, isOwner: false, roles });
    });
  }

  uninvite(email: string, caller: Caller): Promise<void> {
    return this.#change(caller, (team) => {
      const invitations = withoutInvitations(team, email, caller);
      if (invitations.length < team.invitations.length) return { ...team, invitations };
      throw new FootfallError("not_found", `There is no invitation of ${quoted(email)}.`, { kind: "missing" });
    });
  }

  /** Their logins, tokens and links all end. */
  remove(email: string, caller: Caller, { everywhere = false } = {}): Promise<void> {
    return this.#change(caller, (team) => {
      if (everywhere) requireOwner(caller, "remove someone from every project");
      const account = memberOf(team, email, everywhere ? undefined : caller.projectName);
      if (account.isOwner) requireOwner(caller, "remove an owner");
      if (account.isOwner && !everywhere) {
        const message = `${email} is an owner, and so in every project. Remove them with --everywhere, or give them another role.`;
        throw new FootfallError("is_owner", message);
      }
      const left = everywhere ? this.#data().projects.map(({ name }) => name) : [caller.projectName];
      const stays = (one: { project: string; email: string }): boolean =>
        one.email !== email || !left.includes(one.project);
      const removed = [...team.removed.filter(stays), ...left.map((project) => ({ project, email }))];
      const roles = account.roles.filter(({ project }) => !left.includes(project));
      return withAccount(
        { ...team, invitations: team.invitations.filter(stays), removed },
        { ...account, isOwner: false, roles, loginSecret: newSecret() },
      );
    });
  }

  /** The old password works until the link is used. Owners and the command line can name a member of any project. */
  async issueReset(email: string, caller: Caller): Promise<IssuedLink> {
    const { issued, stored } = issueLink(RESET_MS, caller);
    const project = hasAccess(caller, "owner") ? undefined : caller.projectName;
    await this.#data().changeTeam((team) => {
      const account = memberOf(team, email, project);
      if (!mayReset(caller, account))
        requireOwner(
          caller,
          "reset the password of an owner, of a member of other projects, or of someone who uses OpenID",
        );
      return withAccount(team, { ...account, reset: { ...stored, project } });
    });
    return issued;
  }

  setDefaultRole(role: Role | null, caller: Caller): Promise<void> {
    const project = caller.projectName;
    return this.#change(caller, (team) => ({
      ...team,
      defaultRoles: [
        ...team.defaultRoles.filter((one) => one.project !== project),
        ...(role ? [{ project, role }] : []),
      ],
    }));
  }

  #change({ projectName }: Caller, edit: (team: Team) => Team): Promise<void> {
    const data = this.#data();
    return data.changeTeam((team) => {
      data.entry(projectName);
      return edit(team);
    });
  }
}

function issueLink(
  lifeMs: number,
  { accountId }: Caller,
): { issued: IssuedLink; stored: Pick<Invitation, "hash" | "expiresAt" | "makerId"> } {
  const secret = newSecret();
  const expiresAt = new Date(Date.now() + lifeMs).toISOString();
  return { issued: { secret, expiresAt }, stored: { hash: digest(secret), expiresAt, makerId: accountId } };
}

function isFor({ project, role }: Invitation, projectName: string): boolean {
  return project === projectName || role === "owner";
}

function withoutInvitations({ invitations }: Team, email: string, caller: Caller): Invitation[] {
  const replaced = invitations.filter((one) => one.email === email && isFor(one, caller.projectName));
  if (replaced.some(({ role }) => role === "owner")) requireOwner(caller, "replace or take back an owner's invitation");
  return invitations.filter((one) => !replaced.includes(one));
}

function mayReset(caller: Caller, account: Account): boolean {
  return hasAccess(caller, "owner") || adminMayReset(account, caller.projectName);
}

/** With no project, a member of any. */
function memberOf({ accounts }: Team, email: string, project: string | undefined): Account {
  const members = accounts.filter((account) => project === undefined || roleOf(account, project));
  const account = members.find((one) => one.email === email);
  if (account) return account;
  const emails = members.map((one) => one.email);
  const message = `There is no member ${quoted(email)}.${suggestion(email, emails)}`;
  throw new FootfallError("not_found", message, { kind: "missing" });
}

function requireOwner(caller: Caller, deed: string): void {
  if (hasAccess(caller, "owner")) return;
  throw new FootfallError("forbidden", `Only an owner, or the command line, can ${deed}.`, { kind: "forbidden" });
}
