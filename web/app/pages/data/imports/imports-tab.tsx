import { FileUp, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { counted } from "../../../../../src/model/text.ts";
import { describeDays, describeFacts } from "../../../../../src/store/imports/describe.ts";
import type { ImportRecord } from "../../../../../src/store/imports/import-log.ts";
import { useRead } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { Button, LinkButton } from "../../../kit/button.tsx";
import { Badge, Card } from "../../../kit/layout.tsx";
import { Empty, Loaded } from "../../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { toast } from "../../../kit/toasts.tsx";
import { formatNumber } from "../../../lib/format.ts";
import { useHref } from "../../../lib/location.ts";
import { importLabel } from "../../../lib/source-labels.ts";
import { CountLink, When } from "../tables/cells.tsx";
import { Paged } from "../tables/long-list.tsx";
import { UndoDialog } from "./undo-dialog.tsx";

export function ImportsTab(): ReactNode {
  const { can } = useProject();
  const href = useHref();
  const [undoing, setUndoing] = useState<ImportRecord | null>(null);
  return (
    <Card title="Imports" subtitle="Newest first. Duplicates are events that were already stored, and count once.">
      <Loaded query={useRead("GET /api/imports", {})} height="12rem">
        {(imports) =>
          imports.length === 0 ? (
            <Empty
              icon={FileUp}
              title="Nothing has been imported"
              action={can("admin") && <LinkButton href={href("start", { way: "file" })}>Import a file</LinkButton>}
            >
              Bring in history from a spreadsheet, a database export or another analytics tool.
            </Empty>
          ) : (
            <Paged items={imports.toReversed()}>{(shown) => <ImportTable imports={shown} onUndo={setUndoing} />}</Paged>
          )
        }
      </Loaded>
      {undoing && (
        <UndoDialog
          id={undoing.id}
          label={importLabel(undoing)}
          events={undoing.events}
          onUndone={() => {
            toast("The import is undone.");
            setUndoing(null);
          }}
          onClose={() => setUndoing(null)}
        />
      )}
    </Card>
  );
}

function ImportTable({
  imports,
  onUndo,
}: {
  imports: readonly ImportRecord[];
  onUndo(record: ImportRecord): void;
}): ReactNode {
  const { can } = useProject();
  const href = useHref();
  const rejectsHref = ({ id }: ImportRecord): string => href("data", { tab: "rejects", import: String(id) });
  return (
    <Table label="Imports">
      <TableHead text={["Import"]} numbers={["Events"]}>
        <th className="number data-wide">Duplicates</th>
        <th className="number data-wide">Person updates</th>
        <th className="number data-wide">Rejected</th>
        <HiddenHeading>State</HiddenHeading>
      </TableHead>
      <tbody>
        {imports.map((record) => (
          <tr key={record.id} className={record.undone ? "muted" : undefined}>
            <td className="data-text">
              {importLabel(record)}
              <div className="muted small">
                #{record.id} · <When time={record.importedAt} />
                {record.records && ` · ${counted(record.records, "record")}`}
                {record.replaced && ` · backfill of ${describeDays(record.replaced)}`}
              </div>
              {record.replaced && record.keptUntil && (
                <div className="muted small">
                  Replaced {describeFacts(record.replaced)}, kept until <When time={record.keptUntil} isDate />
                </div>
              )}
              {record.rejects > 0 && !record.undone && (
                <a className="small data-narrow" href={rejectsHref(record)}>
                  {formatNumber(record.rejects)} rejected
                </a>
              )}
            </td>
            <td className="number">{formatNumber(record.events)}</td>
            <td className="number data-wide">{formatNumber(record.repeats)}</td>
            <td className="number data-wide">{formatNumber(record.profiles)}</td>
            <td className="number data-wide">
              {record.undone ? (
                formatNumber(record.rejects)
              ) : (
                <CountLink value={record.rejects} href={rejectsHref(record)} />
              )}
            </td>
            <td className="number">
              {record.undone && <Badge>Undone</Badge>}
              {!record.undone && can("admin") && (
                <Button icon={Undo2} aria-label={`Undo import ${record.id}`} onPress={() => onUndo(record)}>
                  Undo
                </Button>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
