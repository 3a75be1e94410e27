/** One row of the table: something measured of Footfall, and what it is held against. */
export interface Outcome {
  readonly name: string;
  readonly value: number;
  readonly unit?: "ms" | "GB" | "bytes";
  readonly against?: { readonly value: number; readonly what: string };
  /** `faster`: the other value over Footfall's must reach it. `slower`: Footfall's over the other must stay within it. */
  readonly target?: { readonly faster: number } | { readonly slower: number };
  /** A target for the value itself. */
  readonly under?: number;
  readonly note?: string;
}

/** What a run has found so far. */
export class Findings {
  readonly outcomes: Outcome[] = [];
  /** Answers that differ, and other things that are wrong at any size. */
  readonly faults: string[] = [];

  add(outcome: Outcome): void {
    this.outcomes.push(outcome);
  }

  check(what: string, difference: string | undefined): void {
    if (difference !== undefined) this.faults.push(`${what}: ${difference}.`);
  }
}

export function ratioOf({ value, against, target }: Outcome): number | undefined {
  if (!against) return undefined;
  return target && "faster" in target ? against.value / value : value / against.value;
}

export function isMissed(outcome: Outcome): boolean {
  const [{ target, value, under }, ratio] = [outcome, ratioOf(outcome)];
  if (under !== undefined) return value >= under;
  if (!target || ratio === undefined) return false;
  return "faster" in target ? ratio < target.faster : ratio > target.slower;
}
