/** What a member or a token is given in one project. */
export const ROLES = ["viewer", "analyst", "admin"] as const;

export type Role = (typeof ROLES)[number];

/**
 * Each level includes those before it. `read` is the read key, which sees what an analyst does and saves nothing. The
 * secret key is an `admin`. An `owner` has every project but none of the server's files. The `operator` is whoever can
 * read the data folder, as the command line does.
 */
export const ACCESS_LEVELS = ["viewer", "read", "analyst", "admin", "owner", "operator"] as const;

export type Access = (typeof ACCESS_LEVELS)[number];

/** Who is calling. Each protocol works this out in its own way, and leaves the rest to the operation. */
export interface Caller {
  readonly access: Access;
  readonly projectName: string;
  /** What the audit log and saved things call them: an e-mail address, or such as `the secret key`. */
  readonly by: string;
  /** Set for someone with an account, and for a token that they made. */
  readonly accountId?: string;
  readonly isToken?: boolean;
}

export function hasAccess({ access }: Pick<Caller, "access">, needed: Access): boolean {
  return ACCESS_LEVELS.indexOf(access) >= ACCESS_LEVELS.indexOf(needed);
}

/** A viewer is shown nothing about one person. */
export function isViewer(caller: { readonly access: Access }): boolean {
  return !hasAccess(caller, "read");
}
