import { type PowerQuery, powerSchema } from "../../../../src/query/kinds/power/schema.ts";
import { ApiError } from "../../api/client.ts";
import type { Call } from "../../api/hooks.ts";
import type { Names } from "../../api/vocabulary.ts";
import { likelyEvents } from "../experiment/first-question.ts";
import { type BaselineEvents, TYPED } from "./builder.tsx";

const FIRST_QUESTION = { kind: "power", lift: 0.1, horizon: "sequential" } as const;
const GOALS_TRIED = 4;

/** Measured on those events if they give a plan, and else from typed numbers. */
export function firstPowerQuestion({ entry, goal, works }: BaselineEvents & { works: boolean }): PowerQuery {
  return powerSchema.parse({ ...FIRST_QUESTION, ...(works ? { exposure: entry, metric: goal } : TYPED) });
}

/** A goal that nobody or nearly everybody reaches gives no plan, so the likely ones are tried. */
export async function findUsableEvents(known: Names, call: Call): Promise<BaselineEvents & { works: boolean }> {
  const { entries, goals } = likelyEvents(known);
  const [entry] = entries;
  const others = goals.filter((goal) => goal !== entry);
  for (const goal of others.slice(0, GOALS_TRIED)) {
    try {
      await call("POST /api/query", { ...FIRST_QUESTION, exposure: entry, metric: goal });
      return { entry, goal, works: true };
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 400)) throw error;
    }
  }
  return { entry, goal: others[0] ?? entry, works: false };
}
