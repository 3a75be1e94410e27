const PLAN = { property: "plan", scope: "person" };

/**
 * Questions that between them notice almost any event that is lost, doubled or given to the wrong person.
 * They are cheap to ask after every write, because they all read the same list of the index.
 */
export const CENSUS = [
  {
    kind: "trend",
    metrics: [{}, { measure: "people" }, { measure: "sum", property: "usd" }],
    breakdown: [PLAN, "os"],
  },
  { kind: "funnel", steps: [{}, {}, {}], window: "1d", breakdown: ["os"] },
  { kind: "people", of: { kind: "trend", metrics: [{}] } },
  { kind: "people", limit: 0 },
].map((question) => ({ ...question, everyone: true }));
