import { passes } from "./filters.ts";
import { cutSessions } from "./sessions.ts";

/** The world as one question sees it: its own copy of the people and events, without those that are left out. */
export class View {
  #known = new Map();

  /** `leftOut` has events of the world. `list(among)` gives the people behind a number. */
  constructor(world, { definitions, frame, leftOut, list }) {
    this.definitions = definitions;
    this.frame = frame;
    this.listedBy = (among) => this.once(among, null, () => list(among).map(({ personId }) => personId));
    const copies = new Map(world.people.map((person) => [person, { ...person, events: [], stored: person }]));
    this.people = [...copies.values()];
    this.events = world.events
      .filter((event) => !leftOut.has(event))
      .map((event) => ({ ...event, person: copies.get(event.person), view: this, stored: event }));
    for (const event of this.events) event.person?.events.push(event);
    // They stand among the others, and only a selector that names them chooses them.
    for (const person of this.people) {
      const sessions = cutSessions(person, this);
      person.events.push(...sessions);
      this.events.push(...sessions);
    }
  }

  passes(event, filter) {
    return passes(event, filter);
  }

  /** So that a part of the question is not worked out again for each event. `person` may be null. */
  once(part, person, compute) {
    if (!this.#known.has(part)) this.#known.set(part, new Map());
    const own = this.#known.get(part);
    if (!own.has(person)) own.set(person, compute());
    return own.get(person);
  }
}
