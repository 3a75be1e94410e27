import { inspect } from "node:util";
import { FootfallError } from "../model/errors.ts";
import type { Fact } from "../model/facts.ts";
import type { Store } from "../store/store.ts";

export interface IngestResult {
  readonly events: number;
  /** Events dropped because their event id was already stored. */
  readonly repeats: number;
  /** The calls that went to the rejects list, by their place in the batch. */
  readonly rejected: readonly { readonly index: number; readonly reason: string }[];
}

/** Stores a batch in one commit. A call that `adapt` refuses becomes a reject, and the others go on. */
export async function ingestCalls<Call>(
  store: Pick<Store, "write">,
  calls: readonly Call[],
  source: string,
  adapt: (call: Call) => Fact[],
): Promise<IngestResult> {
  const factsByCall = calls.map((call): Fact[] => {
    try {
      return adapt(call);
    } catch (error) {
      if (!(error instanceof FootfallError)) throw error;
      return [{ type: "reject", reason: error.message, raw: rawText(call) }];
    }
  });
  const { events, repeats, refused } = await store.write(factsByCall.flat(), source);
  const rejected = factsByCall.flatMap((facts, index) => {
    const reason = facts.map((fact) => (fact.type === "reject" ? fact.reason : refused.get(fact))).find(Boolean);
    return reason === undefined ? [] : [{ index, reason }];
  });
  return { events, repeats, rejected };
}

function rawText(call: unknown): string {
  try {
    return JSON.stringify(call) ?? String(call);
  } catch {
    // A cycle or a bigint, which only a caller in this process can pass.
    return inspect(call);
  }
}
