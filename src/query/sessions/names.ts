import type { PropertyDimension, StoredProperty } from "../expr/schema.ts";

// The names of a session's properties. The dashboard imports this file, so keep it light.

/** Those that no event has. */
export const SESSION_PROPERTIES = ["id", "durationMs", "events", "bounced", "pages", "source", "channel"] as const;
export type SessionProperty = (typeof SESSION_PROPERTIES)[number];

/** What each vendor calls a page view. */
export const PAGE_VIEWS: readonly string[] = [
  ...["page", "$pageview", "$mp_web_page_view", "[Amplitude] Page Viewed"],
  ...["page_view", "pageview"],
];

export function isSessionProperty(name: string): name is SessionProperty {
  return SESSION_PROPERTIES.some((own) => own === name);
}

/** For any other name: the events' property that it reads, and at which end of the session. */
export function endAndProperty(name: string): { end: "entry" | "exit"; property: string } {
  const [, end = "entry", property = name] = /^(entry|exit)\.(.+)$/s.exec(name) ?? [];
  return { end: end as "entry" | "exit", property };
}

/** The stored or defined property of events or people that a dimension reads, if any. `onSessions` says that it may stand on `$session`. */
export function storedPropertyOf(
  { property, scope, of }: PropertyDimension,
  onSessions: boolean,
): StoredProperty | undefined {
  if (scope === "builtin" || of) return undefined;
  if (scope === "person" || (scope === "event" && !onSessions)) return { property, scope };
  return isSessionProperty(property) ? undefined : { property: endAndProperty(property).property, scope: "event" };
}

/** The events' properties that a session's own are made of. */
const MADE_OF: Partial<Record<SessionProperty, readonly string[]>> = {
  source: ["utm_source", "referrer_domain"],
  channel: ["utm_source", "referrer_domain", "utm_medium", "utm_campaign"],
};

/** Every property of events that a dimension may read, on a stored event or, with `onSessions`, on `$session` too. */
export function eventPropertiesOf({ property, scope, of }: PropertyDimension, onSessions: boolean): string[] {
  if (of || scope === "builtin" || scope === "person") return [];
  const ofSession = isSessionProperty(property) ? (MADE_OF[property] ?? []) : [endAndProperty(property).property];
  return [...(scope === "event" ? [property] : []), ...(scope === "session" || onSessions ? ofSession : [])];
}
