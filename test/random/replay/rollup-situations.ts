// Each is tested on an answer that came from a rollup and is not empty.
import { bucketsOf } from "../../model/calendar.ts";
import { DAY, HOUR } from "../../support/calls.ts";
import { OPS } from "../generators/rollup-histories.ts";
import { LANGUAGE_SITUATIONS } from "./language-situations.ts";

const someMetric =
  (holds) =>
  ({ question, expected }) =>
    question.metrics.some((metric, index) => expected.metrics[index].total && holds(metric, question));
const someFilter = (holds) =>
  someMetric(({ filters = [] }, question) => [...filters, ...(question.filters ?? [])].some(holds));
const someGroup =
  (holds) =>
  ({ expected }) =>
    expected.groups?.some((group) => group.metrics[0].total && holds(group));
const hasOddDay = ({ frame }) => bucketsOf(frame, "day").some(({ start, end }) => end - start !== DAY);
const rawDaysAfter = (type, others) => (seen) =>
  seen.use.rawDays > 0 && seen.since.includes(type) && !seen.since.some((other) => others.includes(other));
const isCurrent = ({ use }) => use.rawDays === 0 && !use.addsFresh;

export const ROLLUP_SITUATIONS = {
  "fresh events added": ({ use }) => use.addsFresh,
  "fresh events added to a sketch": ({ use, expected }) => use.addsFresh && expected.approximate,
  "raw days after an undo": rawDaysAfter("undo", ["merge", "unlink", "replace"]),
  "raw days after a backfill": rawDaysAfter("replace", ["merge", "unlink", "undo"]),
  "raw days after a merge": rawDaysAfter("merge", ["undo", "replace"]),
  "raw days after an unlink": rawDaysAfter("unlink", ["undo", "replace"]),
  "raw days beside days from cells": ({ use, frame }) =>
    use.rawDays > 0 && use.rawDays < bucketsOf(frame, "day").length,
  "raw days and fresh events at once": ({ use }) => use.rawDays > 0 && use.addsFresh,
  ...Object.fromEntries(
    ["ingest", "import", "undo", "replace", "merge", "unlink", "rezone", "wait", "addDimensions"].map((type) => [
      `cells refreshed after ${type}`,
      (seen) => isCurrent(seen) && seen.absorbed.includes(type),
    ]),
  ),
  "cells from before a restart": ({ since }) => since.includes("reopen"),
  "the narrower of two rollups": ({ use }) => use.name === "narrow",
  "hourly cells": ({ question }) => question.interval === "hour",
  "hourly cells around a clock change": (seen) => seen.question.interval === "hour" && hasOddDay(seen),
  "a day with a clock change": (seen) => seen.question.interval !== "hour" && hasOddDay(seen),
  "a zone that is off the full hour": ({ frame }) => frame.range.start % HOUR !== 0,
  "another zone than the project's": ({ frame, timezone }) => frame.zone !== timezone,
  "weeks or months": ({ question }) => ["week", "month"].includes(question.interval),
  "a rolling sum": someMetric(({ measure }, { rolling }) => rolling > 1 && measure === "sum"),
  "a rolling sketch": ({ question, expected }) => question.rolling > 1 && expected.approximate,
  "an estimate that is not the exact count": ({ expected, exact }) =>
    expected.metrics.some(({ total }, index) => total !== exact.metrics[index].total),
  "a group that is a list": someGroup(({ key }) => key?.[0]?.startsWith("[")),
  "a group that is unset": someGroup(({ key }) => key?.[0] === null),
  "an other group": someGroup(({ other }) => other),
  "an other group of a sketch": (seen) => seen.expected.approximate && someGroup(({ other }) => other)(seen),
  ...Object.fromEntries(
    [
      "a filter with any",
      "the field cumulative",
      "active events",
      "an event's alias",
      "events left out of a trend",
    ].map((name) => [name, ({ question, exact, model }) => LANGUAGE_SITUATIONS[name](question, exact, model)]),
  ),
  "a filter on a list": someFilter(({ property, op }) => property === "tags" && ["eq", "in"].includes(op)),
  ...Object.fromEntries(OPS.map((op) => [`a filter by ${op}`, someFilter((filter) => filter.op === op)])),
  ...Object.fromEntries(
    ["people", "distinct", "sum", "mean"].map((name) => [`the ${name}`, someMetric(({ measure }) => measure === name)]),
  ),
};
