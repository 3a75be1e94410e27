import type { KeyedEvent } from "../../people/event-lists.ts";

export interface Session {
  readonly start: number;
  readonly end: number;
  /** Active ones only. */
  readonly events: number;
  /** Events that are not loaded yet may belong to it. */
  readonly mayBeginEarlier: boolean;
}

/** A session with the passive events that fell during it, or one passive event between sessions. */
export interface EventGroup {
  readonly entries: readonly KeyedEvent[];
  readonly session?: Session;
}

interface SessionRules {
  readonly timeoutMs: number;
  isPassive(name: string): boolean;
}

/** Cuts a person's latest events into sessions. Both are newest first. */
export function groupIntoSessions(
  entries: readonly KeyedEvent[],
  { timeoutMs, isPassive }: SessionRules,
  hasOlder: boolean,
): EventGroup[] {
  const times = entries.map(({ event }) => Date.parse(event.time));
  const groups: EventGroup[] = [];
  for (let newest = 0, oldest = 0; newest < entries.length; newest = ++oldest) {
    if (isPassive(entries[newest].event.name)) {
      groups.push({ entries: [entries[newest]] });
      continue;
    }
    let [events, next] = [1, newest + 1];
    for (; next < entries.length && times[oldest] - times[next] <= timeoutMs; next++) {
      if (isPassive(entries[next].event.name)) continue;
      oldest = next;
      events++;
    }
    const mayBeginEarlier = hasOlder && next === entries.length;
    const session = { start: times[oldest], end: times[newest], events, mayBeginEarlier };
    groups.push({ entries: entries.slice(newest, oldest + 1), session });
  }
  return groups;
}
