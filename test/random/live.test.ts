import { history } from "./histories.ts";
import { agreesWithModel } from "./property.ts";

agreesWithModel(
  "answers stay right while small commits add rows and join people, with no new index",
  { runs: 3, mustMeet: ["a person with several user ids"] },
  history({ weights: { ingest: 1 }, actions: [10, 16], visits: [25, 50], questions: [4, 8] }).map((drawn) => ({
    ...drawn,
    settings: { threads: 2, tuning: { blocks: 3, foldRows: 1_000_000 } },
  })),
);
