import * as z from "zod";
import { hasAccess, ROLES, type Role } from "../../model/access.ts";

const role = z.enum(ROLES);
const projectRole = z.object({ project: z.string(), role });

/** What is known of a link that works once. Only its holder has its secret. */
const link = {
  hash: z.string(),
  expiresAt: z.string(),
  /** The account that made it, if one did. The link lasts only while they could make it again. */
  makerId: z.string().optional(),
};

const accountSchema = z.object({
  id: z.string(),
  /** In lower case. Only an OpenID provider ever checks that it is theirs. */
  email: z.string(),
  name: z.string().optional(),
  isOwner: z.boolean(),
  roles: z.array(projectRole),
  passwordHash: z.string().optional(),
  openId: z.object({ issuer: z.string(), subject: z.string() }).optional(),
  /** Logins are tied to it, so a new one ends them all. */
  loginSecret: z.string(),
  /** `project` is set if an admin of that project made it, and not an owner. */
  reset: z.object({ ...link, project: z.string().optional() }).optional(),
});

const tokenSchema = projectRole.extend({
  name: z.string(),
  hash: z.string(),
  makerId: link.makerId,
  createdBy: z.string(),
  createdAt: z.string(),
  /** A date in UTC, so that a busy token is written once a day. */
  lastUsedOn: z.string().optional(),
});

const invitationSchema = z.object({
  ...link,
  email: z.string(),
  project: z.string(),
  role: z.enum([...ROLES, "owner"]),
  invitedBy: z.string(),
});

/** Who may reach which project, apart from its keys. */
export const teamSchema = z.object({
  accounts: z.array(accountSchema),
  invitations: z.array(invitationSchema),
  tokens: z.array(tokenSchema),
  /** What anyone gets who logs in through the OpenID provider, with no invitation. */
  defaultRoles: z.array(projectRole),
  /** Who was removed from a project, and so does not get its default role. */
  removed: z.array(z.object({ project: z.string(), email: z.string() })),
});

export type Team = z.infer<typeof teamSchema>;
export type Account = z.infer<typeof accountSchema>;
export type Token = z.infer<typeof tokenSchema>;
export type Invitation = z.infer<typeof invitationSchema>;

export const NO_TEAM: Team = { accounts: [], invitations: [], tokens: [], defaultRoles: [], removed: [] };

export function roleOf(account: Account, project: string): Role | "owner" | undefined {
  return account.isOwner ? "owner" : account.roles.find((one) => one.project === project)?.role;
}

/** Whoever sets an account's password can use it. So an admin may do that only where it can lead to no other project. */
export function adminMayReset({ isOwner, openId, roles }: Account, project: string): boolean {
  return !isOwner && !openId && roles.every((one) => one.project === project);
}

export function withAccount(team: Team, account: Account): Team {
  return { ...team, accounts: [...team.accounts.filter(({ id }) => id !== account.id), account] };
}

/**
 * Drops what has lost its grounds: roles in projects that are gone, accounts with no role, and the tokens and links of
 * someone who could no longer make them. It follows every change, so that no change can forget one of these.
 */
export function pruneTeam(team: Team, projects: readonly { readonly name: string }[]): Team {
  const exists = ({ project }: { project: string }): boolean => projects.some(({ name }) => name === project);
  const accounts = team.accounts
    .map((account) => ({ ...account, roles: account.roles.filter(exists) }))
    .filter(({ isOwner, roles }) => isOwner || roles.length > 0);
  const byId = new Map(accounts.map((account) => [account.id, account]));
  const makerHas = ({ makerId }: { makerId?: string }, project: string, needed: Role | "owner"): boolean => {
    const maker = makerId === undefined ? undefined : byId.get(makerId);
    const access = maker && roleOf(maker, project);
    return makerId === undefined || (access !== undefined && hasAccess({ access }, needed));
  };
  const keepsReset = ({ reset, ...account }: Account): boolean =>
    reset?.project === undefined
      ? makerHas(reset ?? {}, "", "owner")
      : adminMayReset(account, reset.project) && makerHas(reset, reset.project, "admin");

  return {
    accounts: accounts.map((account) => (keepsReset(account) ? account : { ...account, reset: undefined })),
    invitations: team.invitations.filter(
      (one) => exists(one) && isUnexpired(one) && makerHas(one, one.project, one.role === "owner" ? "owner" : "admin"),
    ),
    tokens: team.tokens.filter(exists).flatMap((token) => {
      const role = ROLES.findLast(
        (one) => hasAccess({ access: token.role }, one) && makerHas(token, token.project, one),
      );
      return role ? { ...token, role } : [];
    }),
    defaultRoles: team.defaultRoles.filter(exists),
    removed: team.removed.filter(exists),
  };
}

export function isUnexpired({ expiresAt }: { expiresAt: string }): boolean {
  return Date.parse(expiresAt) > Date.now();
}
