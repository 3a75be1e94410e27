import { mean, sum, unique } from "./arithmetic.ts";
import { addDays, bucketsOf, during, overlap, startOfDay } from "./calendar.ts";
import { longForm, select } from "./filters.ts";
import { evaluate } from "./formulas.ts";
import { groupsOf, keyOf } from "./groups.ts";
import { peopleOf } from "./identity.ts";
import { numbersOn, plainText, valueOn } from "./values.ts";

const MEASURES = {
  count: (events) => events.length,
  people: (events) => peopleOf(events).length,
  distinct: (events, property) =>
    unique(events.map((event) => plainText(valueOn(event, property)))).filter((text) => text !== null).length,
  sum: (events, property) => sum(numbersOn(events, property)),
  mean: (events, property) => mean(numbersOn(events, property)),
};

export function measured(events, { measure = "count", property }) {
  return MEASURES[measure](events, property);
}

export function trend(question, world, frame) {
  const { range, zone, now } = frame;
  const buckets = bucketsOf(frame, question.interval ?? "day");
  const spans = buckets.map((bucket) =>
    question.rolling
      ? { start: startOfDay(addDays(bucket.label, 1 - question.rolling), zone), end: bucket.end }
      : overlap(bucket, range),
  );
  const metrics = question.metrics.map((metric) => ({
    ...longForm(metric),
    events: select(world.events, metric, question).map((event) => ({
      ...event,
      key: keyOf(event, question.breakdown),
    })),
  }));
  const eventsOf = (metric, span, has) => during(metric.events, span).filter(has);
  const valueFor = (metric, span, has) => measured(eventsOf(metric, span, has), metric);
  const series = (valueIn) => ({ values: spans.map(valueIn), total: valueIn(range) });

  return {
    axes: {
      buckets: buckets.map((bucket) => bucket.label),
      partial: buckets
        .filter((bucket) => bucket.start < range.start || bucket.end > range.end || bucket.end > now)
        .map((bucket) => bucket.label),
    },
    groups: groupsOf({
      ranked: metrics.flatMap((metric) => during(metric.events, { start: spans[0].start, end: range.end })),
      sizeOf: (has) => valueFor(metrics[0], range, has),
      limit: question.limit,
    }),
    figures: (has) => ({
      metrics: metrics.map((metric) => series((span) => valueFor(metric, span, has))),
      formulas: (question.formulas ?? []).map((formula) =>
        series((span) =>
          evaluate(
            formula,
            metrics.map((metric) => valueFor(metric, span, has)),
          ),
        ),
      ),
    }),
    behind({ metric = 0, bucket }, has) {
      const span = bucket === undefined ? range : spans[buckets.findIndex(({ label }) => label === bucket)];
      return eventsOf(metrics[metric], span, has);
    },
  };
}
