// Paths, lifecycles and frequencies, and sessions in every kind of question.
import fc from "fast-check";
import { HOUR, MINUTE } from "../../support/calls.ts";
import { fields, sometimes, weighted } from "./choices.ts";
import { filterOn } from "./filters.ts";
import { history } from "./histories.ts";
import { inquiry, inquiryOf } from "./questions.ts";
import { numericProperty, property, selector } from "./selectors.ts";
import { EVENT_VALUES, JOURNEY } from "./vocabulary.ts";

const oneOf = fc.constantFrom;
const joined = (...parts) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

const paths = joined(
  weighted([3, fields({ start: selector() })], [2, fields({ end: selector() })]),
  fields({
    kind: oneOf("paths"),
    events: sometimes(40, selector(fc.oneof(oneOf("$active"), oneOf(...JOURNEY)))),
    label: sometimes(45, property),
    steps: sometimes(60, oneOf(1, 2, 3, 4, 8)),
    window: sometimes(70, oneOf("60s", "1h", "1d", "3w")),
    repeats: sometimes(40, oneOf(true)),
    until: sometimes(35, selector()),
    limit: sometimes(60, oneOf(1, 2, 3)),
  }),
);

const lifecycle = fields({
  kind: oneOf("lifecycle"),
  activity: sometimes(70, selector()),
  interval: oneOf(undefined, "day", "day", "day", "week", "month", "quarter", "hour"),
  value: sometimes(60, weighted([1, oneOf({})], [4, fields({ measure: oneOf("sum"), property: numericProperty })])),
});

const frequency = fields({
  kind: oneOf("frequency"),
  activity: sometimes(70, selector()),
  per: oneOf(undefined, "day", "week", "month", "event"),
});

const ENDS = ["os", "entry.usd", "exit.os", "exit.tags", "entry.tier"];
const FIGURES = { events: [1, 2, "3"], pages: [0, 1], durationMs: [0, 1, MINUTE, HOUR], bounced: [true, false] };

const ofSession = (names) => fields({ property: oneOf(...names), scope: oneOf("session") });
const sessionDimension = weighted(
  [5, ofSession(ENDS)],
  [4, ofSession([...Object.keys(FIGURES), "source"])],
  [3, ofSession(["id"])],
  [1, joined(ofSession(["durationMs", "events"]), oneOf({ bins: [1, 3, HOUR] }))],
  // On `$session` these are its own. On other events they are unset.
  [2, oneOf("events", "bounced", "exit.os", "source")],
);
const sessionFilter = fc.oneof(
  ...Object.entries({
    ...FIGURES,
    "exit.os": EVENT_VALUES.os,
    usd: EVENT_VALUES.usd,
    "entry.tags": EVENT_VALUES.tags,
  }).map(([name, values]) => filterOn({ property: name, scope: "session" }, values)),
);

/** What turns any question into one about sessions. */
const changes = fields({
  event: sometimes(60, oneOf(...JOURNEY, "view", "$active")),
  dimension: sometimes(60, sessionDimension),
  filter: sometimes(30, sessionFilter),
  sessionTimeout: sometimes(40, oneOf("0s", "60s", "1h", "1d")),
});

const SELECTOR_FIELDS =
  "event did after steps start end goal return activity events until click conversion exposure".split(" ");

function withSessions(question, { event, dimension, filter, sessionTimeout }) {
  // A funnel in any order may have sessions as a step already, and refuses them as a second one.
  const hasSessions = JSON.stringify(question).includes('"$session"');
  const named = (one) => (one === event && !hasSessions ? "$session" : one);
  const renamed = JSON.parse(JSON.stringify(question), (field, value) => {
    if (!SELECTOR_FIELDS.includes(field)) return value;
    return Array.isArray(value) ? value.map(named) : named(value);
  });
  const isMeasured = (metric) => metric.property && dimension && (metric.measure === "distinct" || !dimension.bins);
  const own = {
    ...(dimension && renamed.breakdown && { breakdown: renamed.breakdown.with(0, dimension) }),
    ...(dimension && renamed.holdConstant && { holdConstant: renamed.holdConstant.with(0, dimension) }),
    ...(dimension && renamed.properties && { properties: renamed.properties.with(0, dimension) }),
    ...(dimension && renamed.label && { label: dimension }),
    ...(renamed.kind === "trend" && {
      metrics: renamed.metrics.map((metric) => (isMeasured(metric) ? { ...metric, property: dimension } : metric)),
    }),
    ...(filter && { filters: [renamed.kind === "people" ? { did: { filters: [filter] } } : filter] }),
  };
  return { ...renamed, ...own, ...(sessionTimeout && { sessionTimeout }) };
}

export const aboutSessions = (inquiries) =>
  fc.tuple(inquiries, changes).map(([one, how]) => ({ ...one, question: withSessions(one.question, how) }));

export function journeyInquiry(season) {
  const own = inquiryOf(season, weighted([5, paths], [3, lifecycle], [1, frequency]));
  return weighted([3, own], [3, aboutSessions(own)], [4, aboutSessions(inquiry(season))]);
}

/** Calls arrive in any order, so late events and links keep joining sessions that earlier answers had apart. */
export const JOURNEYS = history({
  weights: { ingest: 4, merge: 1, unlink: 1 },
  actions: [3, 3],
  visits: [25, 50],
  questions: [30, 40],
  inquiry: journeyInquiry,
});
