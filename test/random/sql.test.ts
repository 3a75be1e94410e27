import { history, MANY_QUESTIONS } from "./generators/histories.ts";
import { agreesWithModel } from "./replay/agrees-with-model.ts";
import { EveryThirdQuestion, inLake } from "./replay/in-sql.ts";
import { ANSWER_SITUATIONS } from "./replay/situations.ts";

agreesWithModel(
  "every kind of question gets the model's answer in SQL",
  { runs: 4, mustMeet: Object.keys(ANSWER_SITUATIONS), by: EveryThirdQuestion },
  MANY_QUESTIONS.map(inLake({})),
);

agreesWithModel(
  "a lake follows imports, undos, backfills, deletions and links, with no segment kept on disk and no grace for old files",
  { runs: 3, mustMeet: ["undoImport", "a backfill of imports", "an import with repeats"] },
  history({
    weights: {
      ...{ ingest: 4, import: 4, undo: 2, replace: 3, delete: 2, bringBack: 3 },
      ...{ compact: 2, reopen: 2, merge: 1, unlink: 1 },
    },
    actions: [8, 14],
    visits: [10, 40],
    questions: [0, 1],
  }).map(inLake({ cacheBytes: 0, graceMs: 0 })),
);
