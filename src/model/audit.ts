export const AUDIT_ACTIONS = ["changed", "erased", "exported"] as const;

/** One thing that somebody did. */
export interface AuditEvent {
  readonly action: (typeof AUDIT_ACTIONS)[number];
  /** A sentence with no subject. It must hold no secret and nothing of a customer, since erasures leave the log alone. */
  readonly what: string;
  /** The ids or keys that it was about. The log keeps only hashes, by which a search for an id finds the entry. */
  readonly about?: readonly string[];
  /** Where it is not the caller's project: another, or `null` for what concerns the whole server. */
  readonly project?: string | null;
}

export const changed = (what: string, about?: readonly string[]): AuditEvent => ({ action: "changed", what, about });
export const erased = (what: string, about?: readonly string[]): AuditEvent => ({ action: "erased", what, about });
export const exported = (what: string, about?: readonly string[]): AuditEvent => ({ action: "exported", what, about });
