/** What one event or project may hold. Input past a limit is refused, with the limit in the message. */
export const LIMITS = {
  nesting: 32,
  propertiesPerEvent: 2_000,
  /** Of an id, an event name or a property name. */
  nameLength: 1_000,
  eventNames: 10_000,
} as const;
