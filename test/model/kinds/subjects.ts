// The people in an experiment, and each one's values.
import { lowest, sum, unique } from "../arithmetic.ts";
import { durationMs, during } from "../calendar.ts";
import { longForm } from "../definitions.ts";
import { numbersOn } from "../dimensions.ts";
import { select } from "../filters.ts";
import { firstKey, keyOf } from "../groups.ts";
import { keepsOrder, windowMs } from "./funnel.ts";

function completes(steps, events, question) {
  let reached = select(events, steps[0], question);
  for (let step = 1; step < steps.length; step++) {
    const before = reached;
    reached = select(events, steps[step], question).filter((to) =>
      before.some((from) => keepsOrder(steps, step, from, to)),
    );
  }
  return reached.length > 0;
}

/** One person's value of a metric, from the events in their window. */
export function valueFrom(events, metric, question) {
  const { measure = "conversion", steps, filters = [], property, cap = Infinity } = longForm(metric);
  const own = select(events, metric, question);
  const measures = {
    conversion: () => Number(own.length > 0),
    funnel: () => Number(completes(steps, events, { filters: [...filters, ...(question.filters ?? [])] })),
    count: () => own.length,
    sum: () => sum(numbersOn(own, property)),
  };
  return Math.min(cap, measures[measure]());
}

function priorOf({ person, start, firsts }, metric, question) {
  const { lookback, property } = metric.cuped ?? {};
  if (lookback)
    return valueFrom(during(person.events, { start: start - durationMs(lookback), end: start }), metric, question);
  const numbers = property ? numbersOn(firsts, property) : [];
  return numbers.length > 0 ? Math.max(...numbers) : 0;
}

const timeOr = (instant, otherwise) => (instant ? Date.parse(instant) : otherwise);

/** Everyone exposed in the range. A mixed person has several `arms`, and if left out, no `arm`. */
export function subjectsOf(question, world, { range, now }) {
  const armOf = (event) => keyOf(event, [question.variant ?? "variant"])[0];
  const [first, last] = [timeOr(question.startedAt, -Infinity), timeOr(question.endedAt, Infinity)];
  const isUneven = (question.weightPeriods ?? [question]).some(
    ({ weights = {} }) => unique(Object.values(weights).filter((weight) => weight > 0)).length > 1,
  );
  const stopsAnArm = (question.weightPeriods ?? []).some(({ weights }, index, periods) =>
    periods
      .slice(index + 1)
      .some((later) => Object.keys(weights).some((arm) => weights[arm] > 0 && !later.weights[arm])),
  );
  const keepsMixed = (question.mixedPeople ?? (isUneven || stopsAnArm ? "firstArm" : "leftOut")) === "firstArm";
  return world.people.flatMap((person) => {
    const exposures = during(select(person.events, question.exposure, question), range).filter(
      (event) => armOf(event) !== null && first <= event.time && event.time <= last,
    );
    if (exposures.length === 0) return [];
    const firsts = lowest(exposures, (event) => event.time);
    const start = firsts[0].time;
    const end = Math.min(start + windowMs(question), last);
    const events = person.events.filter((event) => start <= event.time && event.time <= end);
    const arms = unique(exposures.map(armOf));
    return {
      person,
      firsts,
      start,
      events,
      arms,
      arm: arms.length === 1 || keepsMixed ? firstKey(firsts.map((event) => [armOf(event)]))[0] : undefined,
      key: firstKey(firsts.map((event) => keyOf(event, question.breakdown))),
      isPending: end >= now,
      period: Math.max(0, question.weightPeriods?.findLastIndex(({ from }) => Date.parse(from) <= start) ?? 0),
      values: question.metrics.map((metric) => valueFrom(events, metric, question)),
      priors: question.metrics.map((metric) => priorOf({ person, start, firsts }, metric, question)),
    };
  });
}
