import type { ReactNode } from "react";
import type { Authorship } from "../../../src/model/authorship.ts";
import { useProject } from "../api/project.ts";
import { formatAgo, formatInstant } from "../lib/dates.ts";

/** `Made by ann@example.com, last changed by bo@example.com (5m ago)`. It leaves out what was not recorded. */
export function MadeBy({ of: { createdBy, createdAt, updatedBy, updatedAt } }: { of: Authorship }): ReactNode {
  const { timezone } = useProject();
  if (!updatedAt) return null;
  const by = (name?: string): string => (name ? ` by ${name}` : "");
  const changed = createdBy
    ? `Made${by(createdBy)}, last changed${updatedBy === createdBy ? "" : by(updatedBy)}`
    : `Changed${by(updatedBy)}`;
  return (
    <span className="muted breakable">
      {createdAt === updatedAt ? `Made${by(createdBy)}` : changed} (
      <time dateTime={updatedAt} title={formatInstant(updatedAt, timezone)}>
        {formatAgo(updatedAt, timezone)}
      </time>
      )
    </span>
  );
}
