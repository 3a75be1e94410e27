import { once } from "node:events";
import { vi } from "vitest";
import { SOURCES } from "../../src/engines/embedded/index/sources.ts";

/** Counts how often the index reads events from the store, from now on. */
export function spyOnIndexReads() {
  return vi.spyOn(SOURCES.events, "storedRows");
}

/** Holds up the index's next read of events, until `release` is called. */
export function holdIndexRead() {
  const { storedRows } = SOURCES.events;
  const releasing = new AbortController();
  const released = once(releasing.signal, "abort");
  spyOnIndexReads().mockImplementationOnce((...args) => released.then(() => storedRows(...args)));
  return () => releasing.abort();
}
