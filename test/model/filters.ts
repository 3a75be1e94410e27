// Filters and selectors. An event knows the `view` that it is seen in.
import { sum, unique } from "./arithmetic.ts";
import { dateAt, daysOf, durationMs, during, lastDays } from "./calendar.ts";
import { matches } from "./comparisons.ts";
import { longForm, mergedName, standsFor } from "./definitions.ts";
import { numbersOn, valueOn } from "./dimensions.ts";
import { namesOfId } from "./identity.ts";

function compares(event, filter) {
  const { definitions, frame } = event.view;
  const { property, scope, op, value } = filter;
  const merged = (name) => mergedName(definitions.events, name);
  const isName = scope === "builtin" && property === "event" && ["eq", "neq", "in", "notIn"].includes(op);
  const wanted = isName ? (Array.isArray(value) ? value.map(merged) : merged(value)) : value;
  return matches(valueOn(event, filter), op, wanted, frame.zone);
}

/** `undefined` for a person who lacks the event that it starts from. */
function periodOf(filter, person, { range, now, zone }) {
  if (filter.ever) return daysOf({}, zone);
  if (filter.last) return daysOf(lastDays(filter.last, now, zone), zone);
  if (!filter.after) return filter.from || filter.to ? daysOf(filter, zone) : range;
  const start = Math.min(...select(person.events, filter.after).map(({ time }) => time));
  return start === Infinity ? undefined : { start, end: start + durationMs(filter.within) + 1 };
}

function did(person, filter, frame) {
  const { measure = "count", atMost = Infinity, atLeast = filter.atMost === undefined ? 1 : -Infinity } = filter;
  const period = periodOf(filter, person, frame);
  if (!period) return false;
  const events = select(during(person.events, period), filter.did);
  const measured = {
    count: () => events.length,
    days: () => unique(events.map(({ time }) => dateAt(time, frame.zone))).length,
    sum: () => Number(sum(numbersOn(events, filter.property)).toPrecision(12)),
  }[measure]();
  return atLeast <= measured && measured <= atMost;
}

function personPasses({ person, view }, filter) {
  if (filter.did) return did(person, filter, view.frame);
  if (filter.among) return view.listedBy(filter.among).includes(person.personId);
  if (filter.segment)
    return view.definitions.segments[filter.segment].filters?.every((one) => passes({ person, view }, one)) ?? true;
  const names = [person.personId, ...person.ids.map((id) => namesOfId(id)[0])];
  return filter.ids.some((id) => names.includes(String(id)));
}

export function passes(event, filter) {
  const { person, view } = event;
  if (filter.any) return filter.any.some((part) => passes(event, part));
  if (filter.all) return filter.all.every((part) => passes(event, part));
  if (filter.not) return !passes(event, filter.not);
  if (filter.op) return compares(event, filter);
  return person !== undefined && view.once(filter, person, () => personPasses(event, filter));
}

export function isAboutPeople(filter) {
  const parts = filter.any ?? filter.all ?? filter.not ?? filter.if;
  if (parts) return [parts].flat().every(isAboutPeople);
  return !filter.op || (filter.scope === "person" && !filter.at);
}

/** A test of events. */
function chooserOf(selector, view) {
  const { event: names, filters = [], first } = longForm(selector);
  const choices = [names].flat().map((name) => {
    const named = view.definitions.events[name]?.selector;
    if (named) return chooserOf(named, view);
    if (name === "$session") return (event) => event.isSession;
    return (event) => !event.isSession && (name === undefined || standsFor(view.definitions, name, event.name));
  });
  const fits = (event) => choices.some((has) => has(event)) && filters.every((filter) => passes(event, filter));
  const isFirst = ({ person, time }) => person && !person.events.some((other) => other.time < time && fits(other));
  return (event) => fits(event) && (!first || isFirst(event));
}

export function select(events, selector, { filters = [] } = {}) {
  if (events.length === 0) return [];
  const [{ view }] = events;
  const isChosen = view.once(selector, null, () => chooserOf(selector, view));
  return events.filter((event) => isChosen(event) && filters.every((filter) => passes(event, filter)));
}
