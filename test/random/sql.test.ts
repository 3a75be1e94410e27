import { history } from "./histories.ts";
import { agreesWithModel } from "./property.ts";

const inLake = (lake) => (drawn) => ({ ...drawn, settings: { ...drawn.settings, lake } });

// The kernels' generators, with a third of their questions: planning a statement takes far longer than a kernel does.
agreesWithModel(
  "every kind of question gets the model's answer in SQL",
  { runs: 4, mustMeet: ["a person with several user ids"] },
  history({ weights: { ingest: 1 }, actions: [1, 1], visits: [25, 70], questions: [60, 80] }).map(inLake({})),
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
