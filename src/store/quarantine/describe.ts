import { counted } from "../../model/text.ts";
import type { QuarantineCounts } from "./listing.ts";
import type { Accepted } from "./review.ts";

// The words that the command line and the dashboard share.

/** `2 events and 1 link`, with only the kinds that there are. */
export function describeQuarantined({ events = 0, links = 0, erasureRequests = 0 }: Partial<QuarantineCounts>): string {
  const counts = [
    [events, "event"],
    [links, "link"],
    [erasureRequests, "erasure request"],
  ] as const;
  const parts = counts.filter(([count]) => count > 0).map(([count, noun]) => counted(count, noun));
  return parts.length === 0 ? "nothing" : new Intl.ListFormat("en-GB").format(parts);
}

export function describeAccepted({ events, links, repeats, left }: Accepted): string {
  return [
    `Took in ${describeQuarantined({ events, links })}.`,
    ...(repeats > 0 ? [`${counted(repeats, "event was", "events were")} stored already.`] : []),
    ...(left > 0
      ? [`${counted(left, "event stays", "events stay")} held, since the name is blocked or has no room.`]
      : []),
  ].join(" ");
}
