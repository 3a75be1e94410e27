import { history } from "./generators/histories.ts";
import { agreesWithModel } from "./replay/agrees-with-model.ts";
import { Replay } from "./replay/replay.ts";

/** Asks no census until the end, so that the index has only some names and properties, and gains more on the way. */
class WithoutCensus extends Replay {
  async run(history) {
    await super.run(history);
    await super.ask([]);
  }

  async ask(inquiries) {
    for (const inquiry of inquiries) await this.inquire(inquiry);
  }
}

const withTuning = (tuning) => (drawn) => ({ ...drawn, settings: { threads: 2, tuning: { blocks: 4, ...tuning } } });

agreesWithModel(
  "answers stay right while small commits add rows and join people, with no fold",
  { runs: 2, mustMeet: ["a person with several user ids"] },
  history({ weights: { ingest: 1 }, actions: [10, 16], visits: [25, 50], questions: [4, 8] }).map(
    withTuning({ foldRows: 1_000_000 }),
  ),
);

agreesWithModel(
  "answers stay right while the index folds, and people are joined, split, erased and undone",
  { runs: 2, mustMeet: ["erase", "undoImport", "unlink"], by: WithoutCensus },
  history({
    weights: { ingest: 8, import: 3, undo: 2, erase: 2, unlink: 2, merge: 1, reopen: 1 },
    actions: [14, 18],
    visits: [40, 70],
    questions: [2, 5],
  }).map(withTuning({ foldRows: 15, pageRows: 8 })),
);
