import { Replay } from "./replay.ts";

export const inLake = (lake) => (drawn) => ({ ...drawn, settings: { ...drawn.settings, lake } });

/**
 * Planning a statement takes far longer than a kernel does. So of the kernels' questions, SQL gets every third, and
 * each other one that meets a new situation.
 */
export class EveryThirdQuestion extends Replay {
  ask(inquiries) {
    return super.ask(inquiries.map((inquiry, i) => ({ ...inquiry, isOptional: i % 3 > 0 })));
  }

  isWorthAsking({ isOptional }, answers) {
    return !isOptional || answers.some(([question, answer]) => this.newSituations(question, answer).length > 0);
  }
}
