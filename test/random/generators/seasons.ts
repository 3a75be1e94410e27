import fc from "fast-check";
import { DAY, HOUR, MINUTE } from "../../support/calls.ts";
import { weighted } from "./choices.ts";

/** A history and its questions gather around one date, on which something awkward happens in these zones. */
export const SEASONS = [
  { date: "2024-03-10", zones: ["America/Havana", "America/St_Johns", "America/Los_Angeles"] },
  { date: "2024-03-31", zones: ["Asia/Beirut", "Europe/London", "Antarctica/Troll"] },
  { date: "2024-04-07", zones: ["Australia/Lord_Howe", "America/Santiago", "Pacific/Chatham"] },
  { date: "2024-10-06", zones: ["Australia/Lord_Howe", "Australia/Adelaide"] },
  { date: "2024-11-03", zones: ["America/Havana", "America/New_York"] },
  { date: "2024-02-29", zones: ["Asia/Kathmandu", "Pacific/Marquesas"] },
  { date: "2025-01-01", zones: ["Pacific/Kiritimati", "Pacific/Pago_Pago"] },
  // Times before this date are negative.
  { date: "1970-01-01", zones: ["Asia/Kolkata", "America/New_York"] },
];

export const zone = (season) => fc.constantFrom("UTC", ...season.zones);

/** Mostly a few days either side, so that events meet; at times weeks away, so that there are several months. */
export const dayOffset = weighted([5, fc.integer({ min: -3, max: 3 })], [1, fc.integer({ min: -12, max: 40 })]);

/** On a coarse grid or a millisecond off it, so that times tie and fall on both sides of every edge. */
export function time(season) {
  const timeOfDay = weighted(
    [3, fc.constant(0)],
    [3, fc.nat(23).map((hours) => hours * HOUR)],
    [2, fc.nat(95).map((quarters) => quarters * 15 * MINUTE)],
  );
  return fc
    .tuple(dayOffset, timeOfDay, fc.constantFrom(0, 0, 0, 0, -1, 1))
    .map(([days, sinceMidnight, nudge]) => Date.parse(season.date) + days * DAY + sinceMidnight + nudge);
}

export const iso = (ms) => new Date(ms).toISOString();

export const dateIn = (season, days) => iso(Date.parse(season.date) + days * DAY).slice(0, 10);

export const weekStart = fc.constantFrom("monday", "saturday", "sunday");

/** Filters are drawn with no season in mind, so their `from` and `to` are days from its date until this. */
export function withDates(season, drawn) {
  return JSON.parse(JSON.stringify(drawn), (field, value) =>
    ["from", "to"].includes(field) && typeof value === "number" ? dateIn(season, value) : value,
  );
}
