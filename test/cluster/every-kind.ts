const is = (property, value) => ({ property, op: "eq", value });
const exposedTo = (name) => ({ event: "exposure", filters: [is("experiment", name)] });
const PLAN = { property: "plan", scope: "person" };
const REVENUE = { event: "purchase", measure: "sum", property: "revenue" };
const FUNNEL = { kind: "funnel", steps: ["view", "cart", "checkout", "purchase"], window: "7d" };

/** Of the demo's shop. Between them they reach every part of the compiler. */
export const EVERY_KIND = [
  { ...FUNNEL, breakdown: ["device", PLAN], limit: 3, interval: "month" },
  {
    ...FUNNEL,
    steps: ["view", "view", { event: "cart", within: "5m" }],
    exclude: [{ event: "visit", afterStep: 2 }],
    holdConstant: ["category"],
    count: "entries",
  },
  {
    kind: "trend",
    metrics: [{ event: "view", measure: "people" }, REVENUE, { measure: "distinct", property: "category" }],
    rolling: 7,
    breakdown: ["country"],
    limit: 2,
  },
  {
    kind: "retention",
    start: "visit",
    return: "purchase",
    cohort: "recurring",
    value: { measure: "sum", property: "revenue" },
  },
  ...["lastTouch", "firstTouch"].map((model) => ({
    kind: "campaign",
    by: ["campaign"],
    impression: "email_sent",
    click: "email_click",
    conversion: "purchase",
    revenue: "revenue",
    cost: { event: "ad_spend", property: "cost" },
    attribution: { model },
    sort: "roi",
    limit: 3,
  })),
  {
    kind: "experiment",
    exposure: exposedTo("free-shipping-banner"),
    metrics: [
      { measure: "funnel", steps: ["cart", "purchase"] },
      { ...REVENUE, cap: 300, cuped: { lookback: "14d" } },
    ],
  },
  { kind: "change", of: { ...FUNNEL, last: "14d" }, properties: ["device", PLAN] },
  { kind: "change", of: { kind: "trend", metrics: [REVENUE], last: "14d" }, properties: ["country", "device"] },
  { kind: "bandit", exposure: exposedTo("home-page-bandit"), metrics: ["cart"] },
  { kind: "funnel", steps: ["view", "cart"], breakdown: ["category"], breakdownBy: "eachEntry", limit: 2 },
  { kind: "people", of: FUNNEL, step: 3, outcome: "dropped", limit: 20 },
  { kind: "people", of: { ...FUNNEL, order: "any", breakdown: ["device"] }, step: 3, group: ["mobile"], limit: 20 },
];
