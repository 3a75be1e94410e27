// A change's numbers: each value's figures, its contribution and its score. Which values are then named as causes is
// left to the worked cases and the simulations. The question must give `against` and `properties`, and no `bucket`.
import { ratio, sum, unique } from "../arithmetic.ts";
import { addDays, dateAt, daysOf, during, offsetMsAt } from "../calendar.ts";
import { longForm } from "../definitions.ts";
import { numbersOn } from "../dimensions.ts";
import { select } from "../filters.ts";
import { compareKeys, firstKey, keyOf } from "../groups.ts";
import { attemptsOf, bestOf, windowMs } from "./funnel.ts";

const DAY_MS = 86_400_000;
const daysFrom = (a, b) => (Date.parse(b) - Date.parse(a)) / DAY_MS;

/** A period that is still running ends now, and one as long before it ends at the same time by the clock. */
function periodsOf({ against }, { range, now, zone }) {
  const [from, to] = [dateAt(range.start, zone), dateAt(range.end - 1, zone)];
  const isRunning = ({ start, end }) => start < now && now < end;
  const before = daysOf(against, zone);
  const lengths = [daysFrom(from, to) + 1, daysFrom(against.from, against.to) + 1];
  const areAlike = Math.abs(lengths[0] - lengths[1]) <= (Math.min(...lengths) >= 28 ? 3 : 0);
  if (isRunning(range) && areAlike) {
    const wall = now + offsetMsAt(now, zone) - daysFrom(against.from, from) * DAY_MS;
    const day = daysOf({ from: addDays(dateAt(wall, "UTC"), -1) }, zone);
    let end = day.start + (((wall % 900_000) + 900_000) % 900_000);
    while (end + offsetMsAt(end, zone) < wall) end += 900_000;
    // A time that the clock skips is the end of that gap.
    if (end + offsetMsAt(end, zone) > wall) end -= ((end % 900_000) + 900_000) % 900_000;
    before.end = Math.min(before.end, Math.max(before.start + 1, end));
  }
  return [before, range].map((span) => (isRunning(span) ? { ...span, end: now } : span));
}

/** An item is { who, amount, value }. Each event of nobody is its own `who`. */
function trendItems(of, view, span, property) {
  const metric = longForm(of.metrics[0]);
  const breakdown = property ? [property] : [];
  if (["people", "perPerson"].includes(metric.measure)) {
    return view.people.flatMap((who) => {
      const events = during(select(who.events, metric, of), span);
      const first = Math.min(...events.map(({ time }) => time));
      const keys = events.filter(({ time }) => time === first).map((event) => keyOf(event, breakdown));
      const amount = metric.measure === "people" ? 1 : sum(events.map(({ share }) => share));
      return events.length === 0 ? [] : { who, amount, value: firstKey(keys)[0] };
    });
  }
  return during(select(view.wholeEvents, metric, of), span).flatMap((event) => {
    const [amount] = metric.property ? numbersOn([event], metric.property) : [1];
    return amount === undefined ? [] : { who: event.actor ?? event, amount, value: keyOf(event, breakdown)[0] };
  });
}

function funnelItems(of, view, span, property, spans) {
  const { now } = view.frame;
  const since = Math.max(0, now - Math.max(...spans.map(({ end }) => end)));
  const question = { ...of, breakdown: property ? [property] : [] };
  return view.people.flatMap((who) => {
    const all = attemptsOf(who, question, span, now, since < windowMs(of) ? span.end + since - 1 : Infinity);
    const counted = of.count === "entries" || all.length === 0 ? all : [bestOf(all)];
    return counted.map(({ key, times }) => ({ who, amount: +(times.length === of.steps.length), value: key[0] }));
  });
}

/** A list of [who, number], added up for each person. */
function byPerson(terms) {
  const sums = new Map();
  for (const [who, number] of terms) sums.set(who, (sums.get(who) ?? 0) + number);
  return sums;
}

const total = (terms) => sum(terms.map(([, number]) => number));
const times = (terms, factor) => terms.map(([who, number]) => [who, number * factor]);
const amounts = (items) => items.map(({ who, amount }) => [who, amount]);
const ones = (items) => items.map(({ who }) => [who, 1]);

function product(a, b) {
  const others = byPerson(b);
  return sum([...byPerson(a)].map(([who, number]) => number * (others.get(who) ?? 0)));
}

/** The second of two ratios less the first, with the greater of its two variances. */
function between(tops, bottoms) {
  const [[y0, y1], [n0, n1]] = [tops.map(total), bottoms.map(total)];
  if (n0 === 0 || n1 === 0) return { size: NaN };
  const residuals = (side, about) => [...tops[side], ...times(bottoms[side], -about)];
  const crossed = [...times(residuals(1, y0 / n0), 1 / n1), ...times(residuals(0, y1 / n1), -1 / n0)];
  const [e0, e1] = [0, 1].map((side) => residuals(side, (y0 + y1) / (n0 + n1)));
  const pooled = (product(e0, e0) + product(e1, e1) - product(e0, e1) * (n0 / n1 + n1 / n0)) / (n0 * n1);
  const variance = Math.max(product(crossed, crossed), n0 * n1 > 0 ? pooled : 0);
  return { size: y1 / n1 - y0 / n0, variance, level: (y0 / n0 + y1 / n1) / 2, scarcity: 1 / n0 + 1 / n1 };
}

const scoreOf = ({ size, variance }) => (Math.abs(size) > 1e-12 && variance > 0 ? size / Math.sqrt(variance) : 0);

function ratioScore(own, rest, all) {
  const share = scoreOf(between(own.map(ones), all.map(ones)));
  const sides = [rest.flat(), own.flat()];
  const mix = Math.min(Math.abs(share), Math.abs(scoreOf(between(sides.map(amounts), sides.map(ones)))));
  const [a, b] = [own, rest].map((items) => between(items.map(amounts), items.map(ones)));
  if (a.level * b.level === 0) return mix;
  const [small, large] = a.scarcity > b.scarcity ? [a, b] : [b, a];
  const borrowed = (large.variance * Math.min(1, (small.level / large.level) ** 2) * small.scarcity) / large.scarcity;
  if (small.scarcity > large.scarcity) small.variance = Math.max(small.variance, borrowed);
  const [inPoints, inProportion] = [1, a.level * b.level > 0 ? a.level / b.level : 1].map((factor) =>
    scoreOf({ size: a.size - factor * b.size, variance: a.variance + factor ** 2 * b.variance }),
  );
  return Math.max(mix, inPoints * inProportion < 0 ? 0 : Math.min(Math.abs(inPoints), Math.abs(inProportion)));
}

export function change(question, of, view) {
  const spans = periodsOf(question, view.frame);
  const isRatio = of.kind === "funnel" || ["mean", "perPerson"].includes(longForm(of.metrics[0]).measure);
  const itemsBy = (property) =>
    spans.map((span) => (of.kind === "funnel" ? funnelItems : trendItems)(of, view, span, property, spans));
  const figure = (items) => (isRatio ? ratio(total(amounts(items)), items.length) : total(amounts(items)));
  const [before, after] = itemsBy().map(figure);

  function partOf(value, all) {
    const [own, rest] = [true, false].map((is) =>
      all.map((items) => items.filter((one) => (one.value === value) === is)),
    );
    const [a, b] = own.map(figure);
    const part = { value, before: a, after: b };
    if (!isRatio) {
      if (
        [...own.map((items) => byPerson(amounts(items)).values())].every((sums) => [...sums].every((one) => one === 0))
      )
        return [];
      return { ...part, contribution: b - a, score: Math.abs(scoreOf(between(own.map(amounts), all.map(amounts)))) };
    }
    const [s, t] = own.map((items, period) => ratio(items.length, all[period].length));
    const isEmpty = s === null || t === null;
    const mix = isEmpty ? 0 : (t - s) * (((a ?? b) + (b ?? a)) / 2 - (before + after) / 2);
    const rate = isEmpty ? 0 : ((s + t) / 2) * ((b ?? a) - (a ?? b));
    const score = ratioScore(own, rest, all);
    return { ...part, contribution: mix + rate, mix, rate, share: { before: s, after: t }, score };
  }

  const breakdowns = question.properties.map((property) => {
    const all = itemsBy(property);
    const values = unique(all.flat().map(({ value }) => value)).sort((a, b) => compareKeys([a], [b]));
    return values.flatMap((value) => partOf(value, all));
  });
  return { before, after, breakdowns };
}
