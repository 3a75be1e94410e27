import type { ReactNode } from "react";
import { counted } from "../../../../../src/model/text.ts";
import { describeRun } from "../../../../../src/store/expiry/describe.ts";
import type { Output } from "../../../api/client.ts";
import { useRead, useWrite } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { ErrorNotice } from "../../../forms/field-errors.tsx";
import { Button } from "../../../kit/button.tsx";
import { Card, Figure, Figures } from "../../../kit/layout.tsx";
import { Loaded, Notice } from "../../../kit/states.tsx";
import { Table, TableHead } from "../../../kit/table.tsx";
import { formatBytes, formatNumber } from "../../../lib/format.ts";
import { NumberBar } from "../tables/cells.tsx";
import { ExpiryCard } from "./expiry-card.tsx";
import { UpkeepCard } from "./upkeep-card.tsx";

export function StorageTab(): ReactNode {
  const { can } = useProject();
  return (
    <>
      <UpkeepCard />
      <Card title="Storage">
        <Loaded query={useRead("GET /api/storage", {})} height="16rem">
          {(storage) => <Sizes {...storage} />}
        </Loaded>
      </Card>
      <ExpiryCard />
      {can("admin") && <Compaction />}
    </>
  );
}

function Sizes(storage: Output<"GET /api/storage">): ReactNode {
  const { freshEvents, sealedEvents, segments } = storage;
  const trash = [
    "Trash",
    "Deleted events, kept for a while so that they can be brought back",
    storage.trashBytes,
  ] as const;
  const parts = [
    [
      "Event files",
      `${counted(sealedEvents, "event")}, compressed in ${counted(segments, "file")}`,
      storage.segmentBytes,
    ],
    ["Catalog", `People, saved questions and ${counted(freshEvents, "recent event")}`, storage.catalogBytes],
    ["Index", "Makes answers fast, and is built as questions need it", storage.indexBytes],
    ...(storage.trashBytes > 0 ? [trash] : []),
  ] as const;
  const total = parts.reduce((sum, [, , bytes]) => sum + bytes, 0);
  return (
    <>
      <Figures>
        <Figure label="Events">{formatNumber(freshEvents + sealedEvents)}</Figure>
        <Figure label="On disk">{formatBytes(total)}</Figure>
      </Figures>
      <Table label="Room on disk">
        <TableHead text={["Part"]} numbers={["Size"]} />
        <tbody>
          {parts.map(([name, holds, bytes]) => (
            <tr key={name}>
              <td>
                {name}
                <div className="muted small">{holds}</div>
              </td>
              <td className="number">
                <NumberBar value={bytes} most={total} text={formatBytes(bytes)} />
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </>
  );
}

function Compaction(): ReactNode {
  const compact = useWrite("POST /api/compact");
  return (
    <Card
      title="Compaction"
      subtitle="Compresses recent events and joins small files. Footfall does this by itself. It also runs expiry, if that is on."
    >
      <div className="row">
        <Button isPending={compact.isPending} onPress={() => compact.mutate({})}>
          Compact now
        </Button>
      </div>
      <ErrorNotice error={compact.error} />
      {compact.data && <Notice tone="good">{describe(compact.data)}</Notice>}
    </Card>
  );
}

function describe({ sealedEvents, mergedSegments, expired }: Output<"POST /api/compact">): string {
  const done = [
    expired && `${describeRun(expired)}.`,
    sealedEvents > 0 && `Compressed ${counted(sealedEvents, "event")}.`,
    mergedSegments > 0 && `Merged away ${counted(mergedSegments, "file")}.`,
  ];
  return done.filter(Boolean).join(" ") || "Everything was compact already.";
}
