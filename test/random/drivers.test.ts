import { driversInquiry } from "./generators/driver-questions.ts";
import { historyWithUnits } from "./generators/unit-questions.ts";
import { agreesWithModel } from "./replay/agrees-with-model.ts";
import { EveryThirdQuestion, inLake } from "./replay/in-sql.ts";
import { field } from "./replay/matters.ts";
import { Replay } from "./replay/replay.ts";

const hasDriver = (holds) => (question, answer) => answer.drivers?.some((driver) => holds(driver, question));
const lists = (holds) => (question, answer) => question.of && holds(question) && answer.total > 0;

const SITUATIONS = {
  "a higher threshold": hasDriver(({ atLeast }) => atLeast > 1),
  "a driver that goes against the goal": hasDriver(({ correlation }) => correlation < 0),
  "a driver with no lift": hasDriver(({ lift }) => lift === null),
  "a person's property": hasDriver(({ dimension }) => dimension?.scope === "person"),
  "drivers by a unit": hasDriver((_, { unit }) => unit),
  "drivers from or to a session": hasDriver((_, { start, goal }) => JSON.stringify([start, goal]).includes("$session")),
  "drivers with someone pending": (_, { people, pending }) => people > 0 && pending > 0,
  "someone who is left out as early": field("leaveOutEarly"),
  "people with an event": lists(({ driver, with: side }) => driver?.event && side !== false),
  "people with a value": lists(({ driver, with: side }) => driver?.value && side !== false),
  "people without a driver": lists(({ with: side }) => side === false),
  "people who reached the goal": lists(({ reached }) => reached),
};

const ofDrivers = (Base) =>
  class extends Base {
    situations = SITUATIONS;
    census = [];
  };

const mustMeet = Object.keys(SITUATIONS);

const histories = historyWithUnits({
  inquiry: driversInquiry,
  weights: { ingest: 4, write: 1, merge: 1 },
  actions: [2, 2],
  visits: [40, 60],
  questions: [25, 25],
});

agreesWithModel("drivers get the model's answer", { runs: 1, mustMeet, by: ofDrivers(Replay) }, histories);

agreesWithModel(
  "drivers get the model's answer in SQL",
  { runs: 1, mustMeet, by: ofDrivers(EveryThirdQuestion) },
  histories.map(inLake({})),
);
