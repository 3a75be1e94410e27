import "./timeline.css";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { ChevronRight, History } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ListedEvent } from "../../../../src/query/browse.ts";
import { useCall } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { useNames } from "../../api/vocabulary.ts";
import { Select } from "../../forms/fields.tsx";
import { Button } from "../../kit/button.tsx";
import { Card } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { dateIn, formatClock, formatDate } from "../../lib/dates.ts";
import { type KeyedEvent, usePropertyPreview, withKeys } from "../../people/event-lists.ts";
import { PropertyList } from "./property-list.tsx";

const PAGE_SIZE = 50;

/** A person's events by day, newest first. `person` is any of their ids. */
export function Timeline({ person }: { person: string }): ReactNode {
  const { name: project, timezone } = useProject();
  const call = useCall();
  const preview = usePropertyPreview();
  const [event, setEvent] = useState("");
  const names =
    useNames()
      .data?.events.filter(({ isNamed }) => !isNamed)
      .map(({ name }) => name) ?? [];
  const timeline = useInfiniteQuery({
    queryKey: ["project", project, "timeline", person, event],
    queryFn: ({ pageParam: cursor, signal }) =>
      call("GET /api/events", { person, event: event || undefined, limit: PAGE_SIZE, cursor }, { signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    placeholderData: keepPreviousData,
  });
  const options = [{ value: "", label: "All events" }, ...names.sort().map((name) => ({ value: name, label: name }))];
  return (
    <Card
      title="Timeline"
      subtitle={`Times are in ${timezone}.`}
      actions={<Select label="Event" hidesLabel options={options} value={event} onChange={setEvent} />}
    >
      <Loaded query={timeline} height="20rem">
        {({ pages }) => {
          const events = pages.flatMap((page) => page.events);
          if (events.length === 0) return <NoEvents event={event} />;
          // Some files have only dates, and a column of midnights would say nothing.
          const showsClock = events.some(({ time }) => formatClock(time, timezone) !== "00:00:00");
          return (
            <>
              {[...byDay(events, timezone)].map(([date, entries]) => (
                <div key={date} className="timeline-day">
                  <h3>{formatDate(date)}</h3>
                  <ol>
                    {entries.map(({ key, event }) => (
                      <Entry key={key} event={event} preview={preview(event)} showsClock={showsClock} />
                    ))}
                  </ol>
                </div>
              ))}
              {timeline.hasNextPage && (
                <Button onPress={() => timeline.isFetchingNextPage || timeline.fetchNextPage()}>
                  {timeline.isFetchingNextPage ? "Loading…" : "Show older events"}
                </Button>
              )}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}

function byDay(events: readonly ListedEvent[], timezone: string): Map<string, KeyedEvent[]> {
  const days = new Map<string, KeyedEvent[]>();
  for (const entry of withKeys(events)) {
    const date = dateIn(timezone, entry.event.time);
    if (!days.has(date)) days.set(date, []);
    days.get(date)?.push(entry);
  }
  return days;
}

function Entry({
  event,
  preview,
  showsClock,
}: {
  event: ListedEvent;
  preview: string;
  showsClock: boolean;
}): ReactNode {
  const { timezone } = useProject();
  const [isOpen, setOpen] = useState(false);
  const { name, storedName, time, userId, anonymousId, source, properties } = event;
  const ids = [userId && `user id ${userId}`, anonymousId && `anonymous id ${anonymousId}`].filter(Boolean);
  return (
    <li>
      <button type="button" className="timeline-event" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {showsClock && (
          <time className="muted small numeric" dateTime={time}>
            {formatClock(time, timezone)}
          </time>
        )}
        <span className="clipped timeline-name">{name}</span>
        <span className="clipped muted small">{preview}</span>
        <ChevronRight />
      </button>
      {isOpen && (
        <div className="stack tight small timeline-details">
          <PropertyList properties={properties} none="This event has no properties." />
          <p className="muted">
            Came with {ids.join(" and ")}. Source: {source}.{storedName !== undefined && ` Sent as “${storedName}”.`}
          </p>
        </div>
      )}
    </li>
  );
}

function NoEvents({ event }: { event: string }): ReactNode {
  return (
    <Empty icon={History} title="No events">
      {event === "" ? "Nothing that this person did has been recorded." : `This person has never done “${event}”.`}
    </Empty>
  );
}
