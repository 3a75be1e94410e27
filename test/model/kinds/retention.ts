import { lowest, ratio, sum, upTo } from "../arithmetic.ts";
import { bucketAt, bucketsOf, durationMs, during, overlap } from "../calendar.ts";
import { select } from "../filters.ts";
import { firstKey, groupsOf, keyOf } from "../groups.ts";
import { measured } from "./trend.ts";

const ROLLING_SPANS = { day: "1d", week: "7d", month: "30d" };

function anchorsIn(span, question, world) {
  return world.people.flatMap((person) => {
    const starts = select(person.events, question.start, question);
    const candidates = question.cohort === "recurring" ? during(starts, span) : starts;
    const firsts = during(
      lowest(candidates, (event) => event.time),
      span,
    );
    if (firsts.length === 0) return [];
    return [{ person, time: firsts[0].time, key: firstKey(firsts.map((event) => keyOf(event, question.breakdown))) }];
  });
}

export function retention(question, world, frame) {
  const { period = "week", periods = 8 } = question;
  const columns = upTo(periods);

  function cellSpan(cohort, anchorTime, column) {
    if (question.clock === "rolling") {
      const spanMs = durationMs(ROLLING_SPANS[period]);
      return { start: anchorTime + column * spanMs, end: anchorTime + (column + 1) * spanMs };
    }
    return upTo(column).reduce((bucket) => bucketAt(bucket.end, period, frame), cohort);
  }

  function returnsOf(anchor, span) {
    const returns = select(anchor.person.events, question.return ?? question.start, question);
    return during(returns, span).filter((event) => event.time >= anchor.time);
  }

  function hasReturned(cohort, anchor, column) {
    const { start, end } = cellSpan(cohort, anchor.time, column);
    return returnsOf(anchor, { start, end: question.mode === "onOrAfter" ? Infinity : end }).length > 0;
  }

  function row(cohort, anchors) {
    const returnsIn = (column) => anchors.flatMap((anchor) => returnsOf(anchor, cellSpan(cohort, anchor.time, column)));
    return {
      start: cohort.label,
      people: anchors.length,
      returned: columns.map((column) => anchors.filter((anchor) => hasReturned(cohort, anchor, column)).length),
      ...(question.value && { values: columns.map((column) => measured(returnsIn(column), question.value)) }),
      complete: columns.filter((column) => cellSpan(cohort, cohort.end - 1, column).end <= frame.now).length,
    };
  }

  function pooled(rows, column) {
    const complete = rows.filter((row) => column < row.complete);
    return ratio(sum(complete.map((row) => row.returned[column])), sum(complete.map((row) => row.people)));
  }

  const cohorts = bucketsOf(frame, period).map((bucket) => ({
    ...bucket,
    anchors: anchorsIn(overlap(bucket, frame.range), question, world),
  }));
  const anchors = cohorts.flatMap((cohort) => cohort.anchors);

  return {
    groups: groupsOf({ ranked: anchors, sizeOf: (has) => anchors.filter(has).length, limit: question.limit }),
    figures(has) {
      const rows = cohorts.map((cohort) => row(cohort, cohort.anchors.filter(has)));
      return { cohorts: rows, overall: columns.map((column) => pooled(rows, column)) };
    },
    behind({ cohort: label, period: column, complete }, has) {
      return cohorts
        .filter((cohort) => label === undefined || cohort.label === label)
        .filter((cohort) => !complete || column < row(cohort, []).complete)
        .flatMap((cohort) =>
          cohort.anchors.filter((anchor) => column === undefined || hasReturned(cohort, anchor, column)),
        )
        .filter(has);
    },
  };
}
