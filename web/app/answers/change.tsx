import type { ReactNode } from "react";
import { formatChange, type Maybe, NONE } from "../lib/format.ts";

/** The change since the period before, in percent or in points. It has no colour, as more is not always better. */
export function Change({ now, before, inPoints }: { now: Maybe; before: Maybe; inPoints?: boolean }): ReactNode {
  return <span className="numeric">{formatChange(now, before, inPoints) ?? NONE}</span>;
}
