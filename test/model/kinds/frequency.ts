import { unique } from "../arithmetic.ts";
import { bucketAt, during } from "../calendar.ts";
import { select } from "../filters.ts";

export function frequency(question, world, frame) {
  const { activity = "$active", per = "day" } = question;
  const active = world.people.flatMap((person) => {
    const events = during(select(person.events, activity, question), frame.range);
    const counted = per === "event" ? events : unique(events.map(({ time }) => bucketAt(time, per, frame).label));
    return counted.length > 0 ? { person, times: counted.length } : [];
  });
  const withTimes = (times) => active.filter((one) => one.times === times);
  return {
    figures: () => ({
      people: active.length,
      counts: unique(active.map(({ times }) => times))
        .sort((a, b) => a - b)
        .map((times) => ({ times, people: withTimes(times).length })),
    }),
    behind: ({ times, orMore }) =>
      times === undefined || orMore ? active.filter((one) => one.times >= (times ?? 1)) : withTimes(times),
  };
}
