import "./live-feed.css";
import { Pause, Play, Radio } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DAY_MS } from "../../../../src/model/duration.ts";
import { useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { Button } from "../../kit/button.tsx";
import { Card } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { dateIn, formatAgo, formatDate, formatInstant } from "../../lib/dates.ts";
import { usePropertyPreview, withKeys } from "../../people/event-lists.ts";
import { ProfileLink } from "../../people/profile-link.tsx";

const SHOWN = 8;
const EVERY_MS = 3_000;

export function LiveFeed(): ReactNode {
  const { timezone } = useProject();
  const preview = usePropertyPreview();
  const [isPaused, setPaused] = useState(false);
  const feed = useRead("GET /api/events", { limit: SHOWN }, { enabled: !isPaused, everyMs: EVERY_MS });

  // Reading `dataUpdatedAt` also redraws the card after each poll, which keeps "5m ago" true.
  const newest = feed.data?.events[0]?.time;
  const isQuiet = newest !== undefined && feed.dataUpdatedAt - Date.parse(newest) > DAY_MS;
  const news = isQuiet
    ? `No events since ${formatDate(dateIn(timezone, newest))}. New ones will appear here.`
    : "The latest events, as they arrive.";
  return (
    <Card
      title="Live feed"
      subtitle={isPaused ? "Paused. New events are still being stored." : news}
      actions={
        <Button
          tone="quiet"
          icon={isPaused ? Play : Pause}
          isDisabled={!feed.data}
          onPress={() => setPaused(!isPaused)}
        >
          {isPaused ? "Resume" : "Pause"}
        </Button>
      }
    >
      <Loaded query={feed} height="18rem">
        {({ events }) =>
          events.length === 0 ? (
            <Empty icon={Radio} title="No events yet">
              They appear here within seconds of being sent.
            </Empty>
          ) : (
            <ol className="live-feed">
              {withKeys(events).map(({ key, event }) => (
                <li key={key}>
                  <span
                    className="clipped live-feed-name"
                    title={event.storedName ? `${event.name}, sent as ${event.storedName}` : event.name}
                  >
                    {event.name}
                  </span>
                  {event.personId === null ? (
                    <span className="muted">No id</span>
                  ) : (
                    <ProfileLink personId={event.personId} userId={event.userId} anonymousId={event.anonymousId} />
                  )}
                  <span className="clipped muted small">{preview(event)}</span>
                  <time
                    className="muted small numeric"
                    dateTime={event.time}
                    title={formatInstant(event.time, timezone)}
                  >
                    {formatAgo(event.time, timezone)}
                  </time>
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}
