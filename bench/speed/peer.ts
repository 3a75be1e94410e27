import type { ContestName } from "./contests.ts";

/** Ways to ask each question, by name. The best time counts. */
export type Formulations = Partial<Record<ContestName, Readonly<Record<string, string>>>>;

/** Another engine, with the traffic loaded. */
export interface Peer {
  /** With its version. */
  readonly name: string;
  readonly formulations: Formulations;
  /** From tables made for the one question. They are not held to a target. */
  readonly shortcuts?: Formulations;
  rows(query: string): Promise<number[][]>;
}
