import { pick } from "./choices.ts";

const pickIfAny = (items, at) => (items?.length && at !== undefined ? pick(items, at) : undefined);

const indexes = (items) => [...items.keys()];

/** The rows with someone in them if there are any, since most rows of a random answer are empty. */
function preferring(rows, isBusy) {
  return rows?.some(isBusy) ? rows.filter(isBusy) : rows;
}

function armCell(answer, { row, column, outcome }, { metrics }) {
  const metric = pickIfAny(indexes(metrics), column);
  // Reaching and dropping need a metric. Without one, the choice goes to the mixed.
  if (metric === undefined && outcome !== "pending" && outcome !== undefined) return { outcome: "mixed" };
  const arms = preferring(answer.arms, (arm) => arm.people > 0);
  return { arm: pickIfAny(arms, row)?.name, metric, outcome };
}

const CELLS = {
  experiment: armCell,
  bandit: armCell,
  campaign: (answer, { row, column }) => ({
    column: pickIfAny(["reach", "openers", "clickers", "converters", "converters", "unattributed"], column),
    bucket: pickIfAny(
      preferring(answer.buckets, (_, index) => answer.total.periods[index].conversions),
      row,
    ),
  }),
  trend: (answer, { row, column }) => ({
    metric: pickIfAny(indexes(answer.metrics), column),
    bucket: pickIfAny(
      preferring(answer.buckets, (_, index) => answer.metrics[0].values[index]),
      row,
    ),
  }),
  funnel(answer, { row, column, outcome }) {
    const step = pickIfAny(indexes(answer.steps), column);
    const periods = preferring(answer.periods, ({ steps }) => steps[0].medianMs !== null);
    return {
      step: step === undefined ? undefined : step + 1,
      outcome: step > 0 ? outcome : undefined,
      bucket: pickIfAny(periods, row)?.start,
    };
  },
  paths(answer, { row, column }) {
    const { step, label } = pickIfAny(answer.nodes, row) ?? {};
    return { step, label: column % 5 === 0 ? undefined : label, ended: column % 3 === 0 || undefined };
  },
  lifecycle: (answer, { row, column }) => ({
    status: pickIfAny(["new", "returning", "resurrected", "dormant"], column),
    bucket: pickIfAny(
      preferring(answer.buckets, (_, index) => answer.returning[index] + answer.resurrected[index]),
      row,
    ),
  }),
  frequency(answer, { row, column }) {
    const times = pickIfAny(answer.counts, row)?.times;
    return { times, orMore: (times && column % 2 === 0) || undefined };
  },
  drivers(answer, { row, column }, { properties }) {
    const {
      event,
      atLeast,
      dimension = properties?.[0],
      value,
    } = pickIfAny(column % 2 ? answer.drivers : preferring(answer.drivers, (one) => !one.event), row) ?? {};
    const driver = value === undefined ? event && { event, atLeast } : { property: dimension, value };
    const reached = pickIfAny([undefined, true, false], column);
    return { driver, with: driver && pickIfAny([undefined, false, true, false, true], column), reached };
  },
  retention: (answer, { row, column }) => ({
    cohort: pickIfAny(
      preferring(answer.cohorts, (cohort) => cohort.people > 0),
      row,
    )?.start,
    period: pickIfAny(indexes(answer.overall), column),
    complete: pickIfAny(indexes(answer.overall), column) % 2 === 1 || undefined,
  }),
};

/** Asks for the people behind one number of `answer`, as a click on it would. */
export function peopleQuestion(of, answer, drillDown) {
  const group = pickIfAny(answer.groups ?? answer.rows, drillDown.group);
  const cell = CELLS[of.kind]({ ...answer, ...group }, drillDown, of);
  const key = cell.column === "unattributed" ? undefined : group?.key;
  const { properties, limit } = drillDown;
  return JSON.parse(JSON.stringify({ kind: "people", of, ...cell, group: key, properties, limit }));
}
