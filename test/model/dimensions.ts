// The value of a dimension on an event, which knows the `view` that it is seen in.
import { unique } from "./arithmetic.ts";
import { hourAt, weekdayAt } from "./calendar.ts";
import { mergedName, spellingsOf } from "./definitions.ts";
import { profile } from "./identity.ts";
import { ofSession, valueAtEnd } from "./sessions.ts";
import { keyText, numberOf } from "./values.ts";

const BUILTINS = {
  event: ({ name, view, isSession }) => (isSession ? "$session" : mergedName(view.definitions.events, name)),
  source: (event) => (event.isSession ? valueAtEnd(event.session, "entry", BUILTINS.source) : event.source),
  hour: ({ time, view }) => hourAt(time, view.frame.zone),
  weekday: ({ time, view }) => weekdayAt(time, view.frame.zone),
};

export const longDimension = (dimension) => (typeof dimension === "string" ? { property: dimension } : dimension);

function ofEvent(event, name) {
  const { cases, else: otherwise } = event.view.definitions.properties[name] ?? {};
  if (!cases) return event.properties.get(name);
  return cases.find((one) => event.view.passes(event, one.if))?.then ?? otherwise;
}

function ofPerson({ person, time }, name, at) {
  if (!person) return undefined;
  return (at ? profile(person.writes.filter((write) => write.time <= time)) : person.properties).get(name);
}

function propertyOn(event, { property, scope, at }) {
  if (scope === "builtin") return BUILTINS[property](event);
  if (scope === "session" || (event.isSession && scope !== "person"))
    return ofSession(event, property, (own, name) => propertyOn(own, { property: name }));
  return spellingsOf(event.view.definitions.properties, property)
    .map((name) => (scope === "person" ? ofPerson(event, name, at) : ofEvent(event, name)))
    .find((value) => value !== undefined);
}

function binned(value, edges) {
  if (!edges) return value;
  const number = numberOf(value);
  if (number === undefined) return undefined;
  const [lower, upper] = [edges.findLast((edge) => edge <= number), edges.find((edge) => edge > number)];
  if (lower === undefined) return `<${upper}`;
  return upper === undefined ? `>=${lower}` : `${lower}..${upper}`;
}

export function valueOn(event, given) {
  const dimension = longDimension(given);
  return dimension.if ? event.view.passes(event, dimension.if) : binned(propertyOn(event, dimension), dimension.bins);
}

/** The parts of a key that it gives: one, unless it takes `each` element. */
export function keyTextsOn(event, dimension) {
  if (!dimension.each) return [keyText(valueOn(event, dimension))];
  const elements = [propertyOn(event, dimension) ?? []].flat();
  return elements.length === 0 ? [null] : unique(elements.map((element) => keyText(binned(element, dimension.bins))));
}

export function numbersOn(events, dimension) {
  return events.map((event) => numberOf(valueOn(event, dimension))).filter((number) => number !== undefined);
}
