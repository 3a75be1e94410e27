import type { Contents } from "../scan/job.ts";
import type { View } from "../views/follower.ts";
import type { Pinned } from "./person-index.ts";
import { SOURCE_NAMES, type SourceName } from "./sources.ts";

/** What a question reads of each index. */
export type Needs = Partial<Record<SourceName, Contents>>;

/** A view, with the indexes that are at the same commit. Release it. */
export interface Lease {
  readonly view: View;
  readonly pinned: Partial<Record<SourceName, Pinned>>;
  /** The fields, by `fieldKey`, whose texts are too large to index. */
  readonly refused: Partial<Record<SourceName, ReadonlySet<string>>>;
  /** Whether getting these events would mean waiting for many times as many others. */
  isFarFrom(events: Contents): Promise<boolean>;
  release(): void;
}

export function joinNeeds(a: Needs = {}, b: Needs): Needs {
  const join = (one?: Contents, other?: Contents): Contents | undefined =>
    one && other
      ? {
          names: [...one.names, ...other.names],
          allNames: one.allNames || other.allNames,
          fields: [...one.fields, ...other.fields],
        }
      : (one ?? other);
  return Object.fromEntries(SOURCE_NAMES.map((name) => [name, join(a[name], b[name])]));
}
