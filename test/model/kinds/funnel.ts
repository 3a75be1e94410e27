import { lowest, median, upTo } from "../arithmetic.ts";
import { bucketsOf, durationMs, during, overlap } from "../calendar.ts";
import { canShareName } from "../definitions.ts";
import { select } from "../filters.ts";
import { everything, firstKey, groupsOf, keyOf, sameKey } from "../groups.ts";
import { nameOf } from "../units.ts";

export const windowMs = (question) => durationMs(question.window ?? "14d");

export function keepsOrder(steps, step, from, to) {
  const mustBeLater = steps.slice(0, step).some((earlier) => canShareName(to.view.definitions, earlier, steps[step]));
  return mustBeLater ? to.time > from.time : to.time >= from.time;
}

/** Whether a chain may go from the event `from`, at the step before, to `to` at `step` (counted from 0). */
function mayAdvance(question, step, from, to) {
  const { steps, exclude = [], order } = question;
  if (!keepsOrder(steps, step, from, to)) return false;
  if (steps[step].within && to.time - from.time > durationMs(steps[step].within)) return false;
  const between = from.person.events.filter((event) => from.time < event.time && event.time < to.time);
  if (order === "strict") return select(between, {}).length === 0;
  return !exclude.some((excluded) => excluded.afterStep === step && select(between, excluded, question).length > 0);
}

/** For each step that some chain from `entry` reaches by `deadline`, the least time to it. */
function timesToSteps(question, entry, deadline) {
  const held = keyOf(entry, question.holdConstant);
  const usable = entry.person.events.filter(
    (event) => event.time <= deadline && sameKey(keyOf(event, question.holdConstant), held),
  );
  const times = [0];
  let reached = [entry];
  for (let step = 1; step < question.steps.length; step++) {
    const before = reached;
    reached = select(usable, question.steps[step], question).filter((to) =>
      before.some((from) => mayAdvance(question, step, from, to)),
    );
    if (reached.length === 0) break;
    times.push(Math.min(...reached.map((event) => event.time)) - entry.time);
  }
  return times;
}

/** The time to each step's first event from `entry` to `deadline`, least first. */
function timesInAnyOrder(question, entry, deadline) {
  const usable = entry.person.events.filter((event) => entry.time <= event.time && event.time <= deadline);
  return question.steps
    .map((step) => select(usable, step, question))
    .filter((events) => events.length > 0)
    .map((events) => Math.min(...events.map((event) => event.time)) - entry.time)
    .sort((a, b) => a - b);
}

/** No chain ends after `endsBy`. */
export function attemptsOf(person, question, range, now, endsBy = Infinity) {
  const inAnyOrder = question.order === "any";
  const starting = inAnyOrder ? question.steps : [question.steps[0]];
  const firstSteps = starting.flatMap((step) => select(person.events, step, question));
  const inRange = during(firstSteps, range);
  const entries = question.entry === "first" ? lowest(inRange, (event) => event.time) : inRange;
  return entries
    .filter((entry) => !keyOf(entry, question.holdConstant).includes(null))
    .map((entry) => {
      const windowEnd = entry.time + windowMs(question);
      const nextEntries = question.count === "entries" ? firstSteps.filter((event) => event.time > entry.time) : [];
      const deadline = Math.min(windowEnd, endsBy, ...nextEntries.map((event) => event.time));
      const times = (inAnyOrder ? timesInAnyOrder : timesToSteps)(question, entry, deadline);
      return { person, time: entry.time, key: keyOf(entry, question.breakdown), times, open: windowEnd >= now };
    });
}

/** One person's best attempt, under the key of their first entry. */
export function bestOf(attempts) {
  const earliestOf = (some) => lowest(some, (attempt) => attempt.time);
  const deepest = lowest(attempts, (attempt) => -attempt.times.length);
  const best = earliestOf(deepest);
  return {
    person: best[0].person,
    time: best[0].time,
    key: firstKey(earliestOf(attempts).map((attempt) => attempt.key)),
    times: upTo(best[0].times.length).map((step) => Math.min(...best.map((attempt) => attempt.times[step]))),
    open: deepest.some((attempt) => attempt.open),
  };
}

function goesByEachEntry({ breakdownBy, breakdown = [], holdConstant = [] }, definitions) {
  const isHeld = breakdown.some((one) =>
    holdConstant.some((held) => nameOf(held, definitions) === nameOf(one, definitions)),
  );
  return (breakdownBy ?? (isHeld ? "eachEntry" : "firstEntry")) === "eachEntry";
}

/** `keyed` is what has the groups' keys, and `counted(has)` what counts in a group. */
function funnelIn(question, world, range, now) {
  const byPerson = world.people.map((person) => attemptsOf(person, question, range, now));
  const bestAmong = (has) => byPerson.flatMap((own) => (own.some(has) ? bestOf(own.filter(has)) : []));
  const countsEntries = question.count === "entries";
  if (!countsEntries && goesByEachEntry(question, world.definitions))
    return { keyed: byPerson.flat(), counted: bestAmong };
  const keyed = countsEntries ? byPerson.flat() : bestAmong(everything);
  return { keyed, counted: (has) => keyed.filter(has) };
}

function outcomeAt(attempt, step) {
  if (attempt.times.length > step) return "reached";
  if (attempt.times.length < step) return "absent";
  return attempt.open ? "pending" : "dropped";
}

const withOutcome = (attempts, step, outcome) => attempts.filter((attempt) => outcomeAt(attempt, step) === outcome);

function stepsOf(question, attempts) {
  return upTo(question.steps.length).map((step) => {
    const reached = withOutcome(attempts, step, "reached");
    return {
      [question.count ?? "people"]: reached.length,
      pending: withOutcome(attempts, step, "pending").length,
      medianMs: median(reached.map((attempt) => attempt.times[step])),
    };
  });
}

export function funnel(question, world, frame) {
  const over = (span) => funnelIn(question, world, overlap(span, frame.range), frame.now);
  const whole = over(frame.range);
  const buckets = question.interval ? bucketsOf(frame, question.interval) : [];
  const periods = buckets.map((bucket) => ({ start: bucket.label, ...over(bucket) }));

  return {
    groups: groupsOf({
      ranked: whole.keyed,
      unranked: periods.flatMap((period) => period.keyed),
      sizeOf: (has) => whole.counted(has).length,
      limit: question.limit,
    }),
    figures: (has) => ({
      steps: stepsOf(question, whole.counted(has)),
      ...(question.interval && {
        periods: periods.map((period) => ({ start: period.start, steps: stepsOf(question, period.counted(has)) })),
      }),
    }),
    behind({ step = 1, outcome = "reached", bucket }, has) {
      const { counted } = bucket === undefined ? whole : periods.find((period) => period.start === bucket);
      return withOutcome(counted(has), step - 1, outcome);
    },
    shownOf(attempts) {
      const { time, times } = bestOf(attempts);
      return { attempt: times.map((elapsed) => new Date(time + elapsed).toISOString()) };
    },
  };
}
