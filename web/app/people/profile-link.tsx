import type { ReactNode } from "react";
import { useHref } from "../lib/location.ts";
import type { ReachedStep } from "./attempt.ts";

interface PersonIds {
  readonly personId: string;
  readonly userId?: string | null;
  readonly anonymousId?: string | null;
  /** The steps to mark in their timeline. */
  readonly attempt?: readonly ReachedStep[];
}

/** Without a user id it links by `personId`, because an anonymous id may also be someone's user id. */
export function ProfileLink({ personId, userId, anonymousId, attempt }: PersonIds): ReactNode {
  const href = useHref();
  const shown = userId ?? anonymousId ?? personId;
  return (
    <a
      className="clipped"
      href={href("person", { id: userId ?? personId, attempt: attempt && JSON.stringify(attempt) })}
      title={shown}
    >
      {shown}
    </a>
  );
}
