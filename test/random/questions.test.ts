import { MANY_QUESTIONS } from "./generators/histories.ts";
import { agreesWithModel } from "./replay/agrees-with-model.ts";
import { ANSWER_SITUATIONS } from "./replay/situations.ts";

agreesWithModel(
  "every kind of question gets the model's answer, from a base and from a log",
  { runs: 4, mustMeet: Object.keys(ANSWER_SITUATIONS) },
  MANY_QUESTIONS,
);
