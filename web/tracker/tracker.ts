import { isPlaceholder, WEAK_IDS } from "../../src/model/placeholders.ts";
import { fetchArm } from "./assign.ts";
import { guarded } from "./guard.ts";
import { watchPages } from "./pages.ts";
import { openQueue } from "./queue.ts";
import { randomId } from "./random-id.ts";
import { openSender } from "./sender.ts";
import { openVisitor } from "./visitor.ts";

interface Settings {
  readonly url: URL;
  readonly writeKey: string;
  readonly cookieDomain?: string;
}

export interface Commands {
  track(event: string, properties?: object): void;
  /** Without an id, the traits go to whoever is here. */
  identify(userId?: string | number | null, traits?: object): void;
  reset(): void;
  /** This visitor's arm, or `null` if the server gives none. A pushed call has no result, so it takes `onArm`. */
  assign(experiment: string, onArm?: (arm: string | null) => void): Promise<string | null>;
}

interface Tracker {
  readonly commands: Commands;
  /** Counts the first page view, unless a `track` already has. */
  start(): void;
}

export function openTracker({ url, writeKey, cookieDomain }: Settings): Tracker {
  const prefix = `footfall.${encodeURIComponent(writeKey)}.`;
  const visitor = openVisitor(`${prefix}ids`, cookieDomain);
  const queue = openQueue(`${prefix}call.`);
  const sender = openSender(url, writeKey, queue);
  const pages = watchPages(() => recordEvent({ type: "page" }, { title: pages.current().title }));
  let lastTime = 0;
  let hasLeft = false;

  /** Calls within one millisecond keep their order, yet a clock that is set back is followed. */
  function nextTime(): number {
    const now = Date.now();
    lastTime = now <= lastTime && lastTime - now < 10_000 ? lastTime + 1 : now;
    return lastTime;
  }

  function record(fields: object): void {
    const time = nextTime();
    const messageId = randomId();
    const context = { page: pages.current() };
    const call = { ...fields, ...visitor.ids(), messageId, timestamp: new Date(time), context };
    queue.add(time + messageId, JSON.stringify(call));
    sender.sendSoon();
    // The page's own handlers may run after ours.
    if (hasLeft) sender.sendBeacon();
  }

  function recordEvent(fields: object, properties?: object): void {
    // The path that the server derives from the URL would lack a hash router's part.
    record({ ...fields, properties: { path: pages.current().path, ...properties } });
  }

  const sendBeforeLeaving = guarded((): void => {
    pages.settle();
    sender.sendBeacon();
  });
  // A phone may end a hidden page without another word.
  addEventListener("visibilitychange", () => {
    if (document.hidden) sendBeforeLeaving();
  });
  addEventListener("pagehide", () => {
    sendBeforeLeaving();
    hasLeft = true;
  });
  addEventListener("pageshow", () => {
    hasLeft = false;
  });

  const commands: Commands = {
    track: guarded((event, properties): void => {
      pages.settle();
      recordEvent({ type: "track", event }, properties);
    }),
    identify: guarded((userId, traits): void => {
      if (typeof userId === "object" && userId !== null) throw new TypeError("A user id is text or a number.");
      const id = String(userId ?? "").trim();
      if (!isPlaceholder(id) && !WEAK_IDS.has(id)) visitor.signIn(id);
      record({ type: "identify", traits });
    }),
    reset: guarded(visitor.forget),
    async assign(experiment, onArm): Promise<string | null> {
      const arm = await fetchArm(new URL("assign", url), { writeKey, experiment, ...visitor.ids() });
      if (onArm) guarded(onArm)(arm);
      return arm;
    },
  };
  return { commands, start: pages.settle };
}
