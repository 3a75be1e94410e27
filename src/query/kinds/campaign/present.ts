import type { RowCell } from "../../csv.ts";
import { dimensionLabel } from "../../expr/labels.ts";
import { type Group, type Grouped, keyLabels, presentGroups } from "../../groups.ts";
import type { Answered } from "../../kind.ts";
import type { Warning } from "../../warning.ts";
import {
  type CampaignCounts,
  type CampaignPeople,
  type CampaignSums,
  campaignPeople,
  figureOf,
  type PlannedCampaign,
  type UnattributedColumn,
} from "./plan.ts";
import { CAMPAIGN_COLUMNS, type CampaignColumn, type CampaignQuery, campaignColumns } from "./schema.ts";

type Tallied = Exclude<keyof CampaignSums, "revenue" | "viewRevenue" | "cost">;

/** A rate with nothing to divide by is `null`, and so is a sum that is too large for a number. */
export type CampaignFigures = Pick<CampaignSums, Tallied> &
  Readonly<Record<Exclude<CampaignColumn, Tallied>, number | null>>;
export type Unattributed = Pick<CampaignFigures, UnattributedColumn>;
export type CampaignLine = CampaignFigures & { readonly periods?: readonly CampaignFigures[] };

export interface CampaignResult {
  readonly rows: readonly Group<CampaignLine>[];
  /** Of all rows. A person counts once in its columns of people, while its rates are pooled over the rows. */
  readonly total: CampaignLine;
  readonly unattributed: Unattributed;
  /** With `interval`: the label of each of the `periods`, and those that the range or `now` cuts short. */
  readonly buckets?: readonly string[];
  readonly partial?: readonly string[];
}

export type CampaignAnswer = Answered<CampaignQuery, CampaignResult>;

export function presentCampaign(
  { plan: { hasPeriods }, buckets, partial }: PlannedCampaign,
  { all, groups: rows = [] }: Grouped<CampaignCounts>,
): CampaignResult {
  const ofAllRows = all.sums.map((_, period) =>
    campaignPeople((column) => rows.reduce((sum, { counts }) => sum + counts.peopleByKey[period][column], 0)),
  );
  const { groups = [], ...total } = presentGroups(
    { all: { ...all, peopleByKey: ofAllRows }, groups: rows },
    ({ sums, peopleByKey }): CampaignLine => {
      const [whole, ...parts] = sums.map((own, period) => withRates(own, peopleByKey[period]));
      return { ...whole, ...(hasPeriods && { periods: parts }) };
    },
  );
  return { rows: groups, total, unattributed: all.unattributed, ...(hasPeriods && { buckets, partial }) };
}

/** Someone who opens one of four mailings is not an open of them all, so rates go by `peopleByKey`. */
function withRates(sums: CampaignSums, peopleByKey: CampaignPeople): CampaignFigures {
  const pooled = { ...sums, ...peopleByKey };
  const figure = (column: CampaignColumn): number | null => figureOf(column in sums ? sums : pooled, column);
  return Object.fromEntries(CAMPAIGN_COLUMNS.map((column) => [column, figure(column)])) as CampaignFigures;
}

export function unmatchedWithin({ within }: CampaignQuery, { rows }: CampaignResult): Warning[] {
  if (within.length === 0 || rows.length > 0) return [];
  return [{ code: "no_rows_within", message: `No row on these dates starts with ${JSON.stringify(within)}.` }];
}

export function campaignRows({ query, rows, unattributed, buckets }: CampaignAnswer): RowCell[][] {
  const { by, interval, conversion } = query;
  const columns = campaignColumns(query);
  const cells = (figures: Partial<CampaignFigures> = {}): RowCell[] => columns.map((column) => figures[column] ?? null);
  const header = [
    ...by.map(dimensionLabel),
    ...(interval ? [interval] : []),
    ...columns.map((column) => column.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`)),
  ];
  const body = rows.flatMap((row) => {
    const key = keyLabels(row.key, by.length);
    return buckets?.map((bucket, i) => [...key, bucket, ...cells(row.periods?.[i])]) ?? [[...key, ...cells(row)]];
  });
  const last = [...by.map(() => "(unattributed)"), ...(interval ? [null] : []), ...cells(unattributed)];
  return [header, ...body, ...(conversion ? [last] : [])];
}
