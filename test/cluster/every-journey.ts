const ofSession = (property) => ({ property, scope: "session" });

/** Of the demo's shop. */
export const EVERY_JOURNEY = [
  {
    kind: "trend",
    metrics: [{ event: "$session", measure: "mean", property: "durationMs" }, "purchase"],
    filters: [{ ...ofSession("pages"), op: "gte", value: 1 }],
    breakdown: [ofSession("channel"), "exit.path"],
    interval: "month",
    limit: 5,
  },
  { kind: "funnel", steps: ["$session", "cart"], holdConstant: [ofSession("id")] },
  { kind: "paths", end: "cart", label: "path", until: "visit", limit: 3 },
  { kind: "lifecycle", activity: "purchase", value: { measure: "sum", property: "revenue" } },
  { kind: "frequency", per: "week" },
  {
    ...{ kind: "drivers", start: "visit", goal: "purchase", observe: "1d", window: "7d", leaveOutEarly: true },
    properties: ["device", { property: "plan", scope: "person" }],
  },
];
