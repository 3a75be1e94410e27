import { Radio } from "lucide-react";
import type { ReactNode } from "react";
import type { SourceTraffic } from "../../../../../src/store/catalog/traffic.ts";
import { useRead } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { LinkButton } from "../../../kit/button.tsx";
import { Card } from "../../../kit/layout.tsx";
import { Empty, Loaded } from "../../../kit/states.tsx";
import { Table, TableHead } from "../../../kit/table.tsx";
import { formatNumber } from "../../../lib/format.ts";
import { useHref } from "../../../lib/location.ts";
import { sourceLabel } from "../../../lib/source-labels.ts";
import { CountLink, When } from "../tables/cells.tsx";
import { Paged } from "../tables/long-list.tsx";
import { KafkaCard } from "./kafka-card.tsx";
import { WebhooksCard } from "./webhooks-card.tsx";

const REFRESH_MS = 5_000;

export function SourcesTab(): ReactNode {
  const { can } = useProject();
  return (
    <Loaded query={useRead("GET /api/sources", {}, { everyMs: REFRESH_MS })} height="16rem">
      {({ sources, kafka }) => (
        <>
          <Card title="Live sources" subtitle="What each has sent, over all time.">
            {sources.length === 0 ? <NoSources /> : <SourceTable sources={sources} />}
          </Card>
          {kafka && <KafkaCard {...kafka} />}
          <Ignored sources={sources} />
          {can("admin") && <WebhooksCard />}
        </>
      )}
    </Loaded>
  );
}

function NoSources(): ReactNode {
  const { can } = useProject();
  const href = useHref();
  return (
    <Empty
      icon={Radio}
      title="Nothing has been sent live"
      action={can("admin") && <LinkButton href={href("start", { way: "snippet" })}>Connect your product</LinkButton>}
    >
      Footfall takes events from its own script, from Kafka, and from Segment, Mixpanel, Amplitude and PostHog SDKs.
    </Empty>
  );
}

function SourceTable({ sources }: { sources: readonly SourceTraffic[] }): ReactNode {
  const href = useHref();
  return (
    <Table label="Live sources">
      <TableHead text={["Source"]} numbers={["Events"]}>
        <th className="number data-wide">Duplicates</th>
        <th className="number data-wide">Person updates</th>
        <th className="number">Rejected</th>
        <th className="number data-wide">Held back</th>
        <th className="number">Last seen</th>
      </TableHead>
      <tbody>
        {sources.map(({ source, events, repeats, identity, rejects, quarantined, lastSeenAt }) => (
          <tr key={source}>
            <td>{sourceLabel(source)}</td>
            <td className="number">{formatNumber(events)}</td>
            <td className="number data-wide">{formatNumber(repeats)}</td>
            <td className="number data-wide">{formatNumber(identity)}</td>
            <td className="number">
              <CountLink value={rejects} href={href("data", { tab: "rejects" })} />
            </td>
            <td className="number data-wide">
              <CountLink value={quarantined} href={href("data", { tab: "quarantine" })} />
            </td>
            <td className="number">
              <When time={lastSeenAt} />
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function Ignored({ sources }: { sources: readonly SourceTraffic[] }): ReactNode {
  const rows = sources.flatMap(({ source, ignored }) => ignored.map((row) => ({ source, ...row })));
  if (rows.length === 0) return null;
  return (
    <Card title="Not stored" subtitle="Footfall understood these, and only counted them.">
      <Paged items={rows}>
        {(shown) => (
          <Table label="Not stored">
            <TableHead text={["Source", "What"]} numbers={["Times"]} />
            <tbody>
              {shown.map(({ source, what, count }) => (
                <tr key={`${source} ${what}`}>
                  <td>{sourceLabel(source)}</td>
                  <td className="data-text">{what}</td>
                  <td className="number">{formatNumber(count)}</td>
                </tr>
              ))}
            </tbody>
          </Table>
        )}
      </Paged>
    </Card>
  );
}
