import { isRepeat, ownerOf } from "./facts.ts";

const isEvent = ({ type }) => type !== "identify" && type !== "alias";

/** Their calls go, with any repeats of them. Other calls forget the links that they made to or from them. */
export function withoutPerson(calls, { ids, events }) {
  const isTheirs = (call) =>
    call.type !== "alias" &&
    (ids.includes(ownerOf(call)) ||
      (isEvent(call) && isRepeat({ id: call.messageId, time: Date.parse(call.timestamp) }, events)));
  return calls
    .filter((call) => !isTheirs(call))
    .map((call) => ({ ...call, erasedIds: [...(call.erasedIds ?? []), ...ids] }));
}

/** What an id sent before its erasure stays out. Another person's old call comes in, but makes no link with that id. */
export class Erasures {
  #times = new Map();

  add({ ids }) {
    for (const id of ids) this.#times.set(id, Date.now());
  }

  /** What is stored of the calls that come later. */
  admit(calls) {
    return calls.flatMap((call) => {
      const ids = [...this.#times].filter(([, time]) => Date.parse(call.timestamp) < time).map(([id]) => id);
      return ids.length === 0 ? call : withoutPerson([call], { ids, events: [] });
    });
  }
}
