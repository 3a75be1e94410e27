import type { Access } from "./access.ts";

/** Who made a saved thing and who last changed it, with ISO instants. What an earlier release stored lacks these. */
export interface Authorship {
  readonly createdBy?: string;
  readonly createdAt?: string;
  readonly updatedBy?: string;
  readonly updatedAt?: string;
}

export interface ChangeControl {
  /** Who is making the change, such as an e-mail address. It is shown beside what they saved. */
  readonly by?: string;
  /** What they may do, for a change of which some part needs more. Default: everything. */
  readonly access?: Access;
}

/** The authorship after a change. `old` is undefined for something new. */
export function authorshipAfter(
  old: Authorship | undefined,
  { by }: ChangeControl,
): Authorship & { updatedAt: string } {
  const now = new Date().toISOString();
  const { createdBy, createdAt } = old ?? { createdBy: by, createdAt: now };
  return { createdBy, createdAt, updatedBy: by, updatedAt: now };
}
