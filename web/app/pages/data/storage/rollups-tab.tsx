import { Layers, Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ListedRollup } from "../../../../../src/library/rollups.ts";
import { ROLLUP_LIMITS } from "../../../../../src/query/rollup.ts";
import { useRead } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { Button, IconButton } from "../../../kit/button.tsx";
import { Badge, Card } from "../../../kit/layout.tsx";
import { MadeBy } from "../../../kit/made-by.tsx";
import { Empty, Loaded, WarningNotices } from "../../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { formatNumber, NONE } from "../../../lib/format.ts";
import { When } from "../tables/cells.tsx";
import { RemoveRollupDialog, RollupDialog } from "./rollup-dialogs.tsx";

const STATUSES = {
  current: { label: "Up to date", tone: "good" },
  behind: { label: "Catching up", tone: "plain" },
  unbuilt: { label: "Not built yet", tone: "warning" },
} as const;

const REFRESH_MS = 10_000;

export function RollupsTab(): ReactNode {
  const { can } = useProject();
  const rollups = useRead("GET /api/rollups", {}, { everyMs: REFRESH_MS });
  const [isAdding, setAdding] = useState(false);
  const names = rollups.data?.map(({ name }) => name);
  return (
    <Card
      title="Rollups"
      subtitle="Totals kept ready, so that trends over very many events are quick. A trend uses one by itself, and adds any newer events."
      actions={
        can("admin") &&
        names &&
        names.length < ROLLUP_LIMITS.rollups && (
          <Button icon={Plus} onPress={() => setAdding(true)}>
            Add rollup
          </Button>
        )
      }
    >
      <Loaded query={rollups}>
        {(list) =>
          list.length === 0 ? (
            <Empty icon={Layers} title="No rollups">
              Every question works without one. They help when a trend that is asked often gets slow.
            </Empty>
          ) : (
            <Table label="Rollups">
              <TableHead text={["Rollup", "Status"]}>
                <th scope="col" className="data-wide">
                  Built
                </th>
                <th scope="col" className="number data-wide">
                  Totals kept
                </th>
                {can("admin") && <HiddenHeading>Actions</HiddenHeading>}
              </TableHead>
              <tbody>
                {list.map((rollup) => (
                  <RollupRow key={rollup.name} rollup={rollup} />
                ))}
              </tbody>
            </Table>
          )
        }
      </Loaded>
      {isAdding && <RollupDialog taken={names} onClose={() => setAdding(false)} />}
    </Card>
  );
}

function RollupRow({ rollup: listed }: { rollup: ListedRollup }): ReactNode {
  const { status, cells, builtAt, warnings, createdBy, createdAt, updatedBy, updatedAt, ...rollup } = listed;
  const { can } = useProject();
  const [dialog, setDialog] = useState<"change" | "remove">();
  const { name, events, dimensions, sums, distinct, people } = rollup;
  const measures = [
    "Count",
    ...sums.map((property) => `sum of ${property}`),
    ...distinct.map((property) => `distinct ${property}`),
    ...(people ? ["unique people"] : []),
  ];
  const by = dimensions.length > 0 ? `, by ${dimensions.join(", ")}` : "";
  const onClose = (): void => setDialog(undefined);
  return (
    <tr>
      <th scope="row" className="data-text">
        {name}
        <p className="muted small">{`${measures.join(", ")} for ${events?.join(", ") ?? "every event"}${by}`}</p>
        {updatedBy && (
          <p className="small">
            <MadeBy of={{ createdBy, createdAt, updatedBy, updatedAt }} />
          </p>
        )}
        <WarningNotices messages={warnings.map(({ message }) => message)} />
      </th>
      <td>
        <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>
      </td>
      <td className="data-wide">{builtAt ? <When time={builtAt} /> : NONE}</td>
      <td className="number data-wide">{formatNumber(cells)}</td>
      {can("admin") && (
        <td className="data-actions">
          <div className="row">
            <IconButton icon={Pencil} label={`Change ${name}`} onPress={() => setDialog("change")} />
            <IconButton icon={Trash2} label={`Remove ${name}`} onPress={() => setDialog("remove")} />
          </div>
          {dialog === "change" && <RollupDialog rollup={rollup} onClose={onClose} />}
          {dialog === "remove" && <RemoveRollupDialog name={name} onClose={onClose} />}
        </td>
      )}
    </tr>
  );
}
