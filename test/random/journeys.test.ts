import { JOURNEYS } from "./generators/journey-questions.ts";
import { agreesWithModel } from "./replay/agrees-with-model.ts";
import { EveryThirdQuestion, inLake } from "./replay/in-sql.ts";
import { JOURNEY_SITUATIONS } from "./replay/journey-situations.ts";
import { Replay } from "./replay/replay.ts";

const JOINS = ["a late event that joins two sessions", "a link that joins two sessions"];

const SESSIONS = {
  kind: "trend",
  metrics: [{ event: "$session" }, { event: "$session", measure: "max", property: "durationMs" }],
  breakdown: ["exit.os"],
  interval: "month",
};

const sessionsIn = (model) => model.query(SESSIONS).metrics[0].total;

/** After each step it bridges the gap between two of a person's sessions, once with an event and once with a link. */
const withBridges = (Base) =>
  class extends Base {
    situations = JOURNEY_SITUATIONS;
    #bridges = 0;

    async ask(inquiries) {
      const [who, day] = [`bridged-${this.#bridges++}`, this.model.query({ kind: "trend", metrics: [{}] }).buckets[0]];
      const at = (minutes, ids) => ({
        ...{ type: "track", event: "view", ...ids },
        timestamp: new Date(Date.parse(day) + minutes * 60_000).toISOString(),
      });
      const apart = [0, 50, 100].map((minutes) => at(minutes, { userId: who }));
      const link = { type: "identify", userId: who, anonymousId: who, timestamp: apart[0].timestamp };
      await this.ingest({ calls: [...apart, at(75, { anonymousId: who })] });
      for (const [i, call] of [at(25, { userId: who }), link].entries()) {
        const before = sessionsIn(this.model);
        await this.inquire({ question: SESSIONS });
        await this.ingest({ calls: [call] });
        if (sessionsIn(this.model) < before) this.met.add(JOINS[i]);
      }
      await this.inquire({ question: SESSIONS });
      await super.ask(inquiries);
    }
  };

const mustMeet = [...Object.keys(JOURNEY_SITUATIONS), ...JOINS];

agreesWithModel("journeys get the model's answer", { runs: 3, mustMeet, by: withBridges(Replay) }, JOURNEYS);

agreesWithModel(
  "journeys get the model's answer in SQL",
  { runs: 3, mustMeet, by: withBridges(EveryThirdQuestion) },
  JOURNEYS.map(inLake({})),
);
