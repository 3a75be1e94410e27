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

export class Erasures {
  add(_person) {}

  /** What is stored of the calls that come later. */
  admit(calls) {
    return calls;
  }
}
