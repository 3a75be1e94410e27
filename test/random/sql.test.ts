import { history } from "./histories.ts";
import { agreesWithModel } from "./property.ts";
import { ANSWER_SITUATIONS } from "./situations.ts";

const inLake = (lake) => (drawn) => ({ ...drawn, settings: { ...drawn.settings, lake } });

// The same histories as the kernels get.
agreesWithModel(
  "every kind of question gets the model's answer in SQL",
  { runs: 4, mustMeet: Object.keys(ANSWER_SITUATIONS) },
  history({ weights: { ingest: 1 }, actions: [1, 1], visits: [25, 70], questions: [180, 240] }).map(inLake({})),
);

agreesWithModel(
  "a lake follows imports, undos, backfills and links, with no segment kept on disk and no grace for old files",
  { runs: 3, mustMeet: ["undoImport", "a backfill of imports", "an import with repeats"] },
  history({
    weights: { ingest: 4, import: 4, undo: 2, replace: 3, compact: 2, reopen: 2, merge: 1, unlink: 1 },
    actions: [8, 14],
    visits: [10, 40],
    questions: [0, 1],
  }).map(inLake({ cacheBytes: 0, graceMs: 0 })),
);
