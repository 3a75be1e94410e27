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

export function hasAccess({ access }: { readonly access: Access }, needed: Access): boolean {
  return ACCESS_LEVELS.indexOf(access) >= ACCESS_LEVELS.indexOf(needed);
}

/** A viewer is shown nothing about one person. */
export function isViewer(caller: { readonly access: Access }): boolean {
  return !hasAccess(caller, "read");
}
