import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import type { CampaignAnswer, Unattributed } from "../../../../src/query/kinds/campaign/present.ts";
import { CAMPAIGN_LABELS, type CampaignColumn, campaignColumns } from "../../../../src/query/kinds/campaign/schema.ts";
import { Change } from "../../answers/change.tsx";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import type { ViewProps } from "../../answers/view.ts";
import { Checkbox } from "../../forms/fields.tsx";
import { useShowMore } from "../../kit/show-more.tsx";
import { Table } from "../../kit/table.tsx";
import { formatDates } from "../../lib/dates.ts";
import { dimensionName } from "../../lib/dimension-names.ts";
import { joinWithDots } from "../../lib/format.ts";
import { RowName } from "./drill-down.tsx";
import { belowDrillDown, COLUMNS, hasUnattributed, type Line, linesOf, tableColumns } from "./lines.ts";
import { Value, ValueChange } from "./value.tsx";

type Props = ViewProps<CampaignAnswer>;

export function CampaignTable({ answers, display, isCompact, onEdit }: Props): ReactNode {
  const [{ query }, previous] = answers;
  const { totals, rows } = linesOf(answers);
  const [shown, more] = useShowMore(rows, isCompact ? 5 : 50);
  const columns = tableColumns(query, display.allColumns);
  const hasDetails = tableColumns(query).length < campaignColumns(query).length;

  const rowOf = (line: Line): ReactNode => (
    <tr
      key={JSON.stringify([line.group, line.segment, line.group === undefined])}
      className={totals.includes(line) ? "total" : undefined}
    >
      <th scope="row">
        <RowName line={line} onEdit={onEdit} />
        <SegmentName line={line} />
      </th>
      {columns.map((column) => (
        <td key={column} className="number">
          <Value line={line} column={column} />
          {previous && (
            <div className="muted small">
              <ValueChange line={line} column={column} />
            </div>
          )}
        </td>
      ))}
    </tr>
  );
  return (
    <>
      <Table label="Campaigns" className={columns.includes("roi") ? "campaigns with-roi" : "campaigns"}>
        <thead>
          <tr>
            <th scope="col">
              <span className="campaign-name">{belowDrillDown(query.by, query).map(dimensionName).join(" · ")}</span>
            </th>
            {columns.map((column) => (
              <Heading key={column} of={column} answers={answers} onEdit={onEdit} />
            ))}
          </tr>
        </thead>
        <tbody className="top">
          {shown.map(rowOf)}
          {totals.map(rowOf)}
          {hasUnattributed(query) &&
            totals.map((total) => <UnattributedRow key={total.colour} total={total} columns={columns} />)}
        </tbody>
      </Table>
      {more}
      {onEdit && hasDetails && (
        <Checkbox
          label="All columns"
          value={display.allColumns ?? false}
          onChange={(isAll) => onEdit({ display: { allColumns: isAll || undefined } })}
        />
      )}
    </>
  );
}

/** On a line of its own, so that a long row's name cannot crowd it out. */
function SegmentName({ line: { segment } }: { line: Line }): ReactNode {
  return (
    segment && (
      <div className="campaign-name muted small" title={segment}>
        <span className="clipped">{segment}</span>
      </div>
    )
  );
}

/** The server sorts, so that the first rows are the first of all, and not just of those shown. */
function Heading({
  of,
  answers: [{ query }],
  onEdit,
}: { of: CampaignColumn } & Pick<Props, "answers" | "onEdit">): ReactNode {
  const isSorted = query.sort === of;
  const [order, Arrow] = query.ascending ? (["ascending", ArrowUp] as const) : (["descending", ArrowDown] as const);
  const label = (
    <>
      {isSorted && <Arrow />}
      {CAMPAIGN_LABELS[of]}
    </>
  );
  const sort = (): void => onEdit?.({ question: { sort: of, ascending: isSorted && !query.ascending } });
  return (
    <th scope="col" className="number" aria-sort={isSorted ? order : undefined}>
      {onEdit ? (
        <button type="button" className="campaign-heading" onClick={sort}>
          {label}
        </button>
      ) : (
        <span className="campaign-heading">{label}</span>
      )}
    </th>
  );
}

function UnattributedRow({ total, columns }: { total: Line; columns: readonly CampaignColumn[] }): ReactNode {
  const { unattributed, query } = total.answer;
  const previous = total.previous?.answer;
  const title = joinWithDots("Converted with no campaign to credit", total.segment, formatDates(query.from, query.to));
  const cell = (column: keyof Unattributed): ReactNode => (
    <>
      <PeopleLink to={{ title, question: { of: query, column: "unattributed" } }}>
        {COLUMNS[column].format(unattributed[column])}
      </PeopleLink>
      {previous && (
        <div className="small">
          <Change now={unattributed[column]} before={previous.unattributed[column]} />
        </div>
      )}
    </>
  );
  return (
    <tr className="muted">
      <th scope="row">
        Unattributed
        <SegmentName line={total} />
      </th>
      {columns.map((column) => (
        <td key={column} className="number">
          {column in unattributed && cell(column as keyof Unattributed)}
        </td>
      ))}
    </tr>
  );
}
