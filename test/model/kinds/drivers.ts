import { lowest, ratio, sum, unique, upTo } from "../arithmetic.ts";
import { contains, durationMs } from "../calendar.ts";
import { longDimension, mergedName } from "../definitions.ts";
import { valueOn } from "../dimensions.ts";
import { select } from "../filters.ts";
import { firstKey } from "../groups.ts";
import { nameOf } from "../units.ts";
import { compareText, keyText } from "../values.ts";

const NAME = { property: "event", scope: "builtin" };

/** A `did` and an `among` keep their own meaning. */
function asItWas(part) {
  if (typeof part !== "object" || part.did || part.among) return part;
  if (Array.isArray(part)) return part.map(asItWas);
  const inner = Object.entries(part).map(([field, value]) => [field, asItWas(value)]);
  return { ...Object.fromEntries(inner), ...(part.scope === "person" && { at: "event" }) };
}

/** Everyone whose anchor is in the range. */
function startersOf(question, world, frame) {
  const { start, goal, observe = "7d", window = "28d" } = question;
  const [observeMs, windowMs] = [observe, window].map(durationMs);
  return world.people.flatMap((person) => {
    const firsts = lowest(select(person.events, start, question), ({ time }) => time);
    const anchor = firsts[0]?.time;
    if (anchor === undefined || !contains(frame.range, anchor)) return [];
    const isWatched = ({ time }) => time >= anchor && time <= anchor + observeMs;
    const goals = select(person.events, goal, question);
    return {
      ...{ person, firsts, isPending: anchor + windowMs >= frame.now, isEarly: goals.some(isWatched) },
      hasReached: goals.some(({ time }) => time > anchor + observeMs && time <= anchor + windowMs),
      names: select(person.events.filter(isWatched), "$active", question).map((event) => valueOn(event, NAME)),
    };
  });
}

const valueAtAnchor = ({ firsts }, dimension) =>
  firstKey(firsts.map((event) => [keyText(valueOn(event, asItWas(dimension)))]))[0];

const has = (one, { event, atLeast = 1, property, value }) =>
  event === undefined
    ? valueAtAnchor(one, property) === value
    : one.names.filter((name) => name === event).length >= atLeast;

const reachOf = (people) => ({ people: people.length, reached: people.filter((one) => one.hasReached).length });

const choose = (n, k) => (k < 0 ? 0 : upTo(k).reduce((ways, i) => (ways * Math.max(0, n - i)) / (i + 1), 1));

function exactP(a, b) {
  const reached = a.reached + b.reached;
  const ways = upTo(reached + 1).map((k) => choose(a.people, k) * choose(b.people, reached - k));
  return (2 * Math.min(sum(ways.slice(0, a.reached + 1)), sum(ways.slice(a.reached)))) / sum(ways);
}

function phi(a, b) {
  const [reached, missed] = [a.reached + b.reached, a.people + b.people - a.reached - b.reached];
  const crossed = a.reached * (b.people - b.reached) - b.reached * (a.people - a.reached);
  return crossed / Math.sqrt(a.people * b.people * reached * missed);
}

/** Rounded, so that what ties in arithmetic ties here. */
const sizeOf = ({ correlation }) => Math.round(1e12 * Math.abs(correlation));

/** It gives no intervals. */
export function drivers(question, world, frame) {
  const { properties = [], leaveOutEarly, limit = 20 } = question;
  const starters = startersOf(question, world, frame);
  const counted = starters.filter(({ isPending, isEarly }) => !isPending && !(leaveOutEarly && isEarly));

  function figures() {
    const ids = properties.map((one) => nameOf(asItWas(one), world.definitions));
    const ofEvents = unique(counted.flatMap(({ names }) => names))
      .sort(compareText)
      .map((event) => [1, 2, 3, 5, 10].map((atLeast) => ({ event, atLeast })));
    const ofValues = properties
      .filter((_, i) => ids.indexOf(ids[i]) === i)
      .flatMap((property) =>
        unique(counted.flatMap((one) => valueAtAnchor(one, property) ?? []))
          .sort(compareText)
          .map((value) => [{ property, value }]),
      );
    const tried = [...ofEvents, ...ofValues].map((group) =>
      group.flatMap(({ property, ...shown }) => {
        const [a, b] = [true, false].map((side) =>
          reachOf(counted.filter((one) => has(one, { property, ...shown }) === side)),
        );
        const lift = ratio(a.reached / a.people, b.reached / b.people);
        // The answer spells out what lies inside a dimension, and the model does not.
        const named = property && !property.if && !property.of && { dimension: longDimension(property) };
        return a.people && b.people ? { ...shown, ...named, with: a, without: b, correlation: phi(a, b), lift } : [];
      }),
    );
    const [everyone, candidates] = [reachOf(counted), tried.flat().length];
    const best = tried
      .flatMap((group) => lowest(group, (one) => -sizeOf(one)).slice(0, 1))
      .filter(() => everyone.reached > 0 && everyone.reached < everyone.people)
      .sort((a, b) => sizeOf(b) - sizeOf(a) || Math.sign(b.correlation) - Math.sign(a.correlation));
    const pValues = best.map((one) => exactP(one.with, one.without));
    const passing = pValues.filter((p) => p <= (0.05 * pValues.filter((other) => other <= p).length) / candidates);
    return {
      ...{ ...everyone, pending: starters.filter(({ isPending }) => isPending).length, candidates },
      drivers: best.map((one, i) => ({ ...one, significant: passing.some((p) => pValues[i] <= p) })).slice(0, limit),
    };
  }

  function behind({ driver, with: side = true, reached }) {
    const merged = driver?.event ? { ...driver, event: mergedName(world.definitions.events, driver.event) } : driver;
    return counted.filter(
      (one) => (!driver || has(one, merged) === side) && (reached === undefined || one.hasReached === reached),
    );
  }

  return { figures, behind };
}
