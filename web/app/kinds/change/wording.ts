import { addDays, Calendar } from "../../../../src/model/calendar.ts";
import { filtersLabel, selectorLabel } from "../../../../src/query/expr/labels.ts";
import type { ComparedPeriod } from "../../../../src/query/kinds/change/result.ts";
import type { Explained } from "../../../../src/query/kinds/change/schema.ts";
import { formatOf, formatterOf } from "../../../../src/query/kinds/trend/formats.ts";
import type { Display } from "../../../../src/query/report.ts";
import type { Counted } from "../../api/units.ts";
import { formatClock, formatDates } from "../../lib/dates.ts";
import { formatPercent, joinWithDots, type Maybe } from "../../lib/format.ts";
import { metricName } from "../trend/rows.ts";

/** How to speak of the number that changed. */
export interface Wording {
  readonly name: string;
  /** Where it is a quotient: what it is called, and what it is divided by. */
  readonly noun: string;
  readonly base: string;
  /** It is shown in percent, so it changes by points. */
  readonly inPoints: boolean;
  format(value: Maybe): string;
  /** A difference. */
  signed(value: number): string;
}

export function wordingOf(of: Explained, { formats }: Display, counted: Counted): Wording {
  const chosen = formatterOf(formatOf(formats, { of: "metric", index: 0 }));
  const inPoints = of.kind === "funnel" || chosen.id === "percent";
  const format = inPoints ? formatPercent : chosen.value;
  const own =
    of.kind === "funnel"
      ? { name: `Conversion of ${of.steps.map(selectorLabel).join(" → ")}`, noun: "conversion", base: "entrants" }
      : {
          name: metricName(of.metrics[0], counted),
          noun: "average",
          base: of.metrics[0].measure === "mean" ? "events" : counted.plural,
        };
  return {
    ...{ ...own, inPoints, format },
    name: joinWithDots(own.name, of.filters.length > 0 && filtersLabel(of.filters)),
    signed: (value) => (value === 0 ? "" : value < 0 ? "−" : "+") + format(Math.abs(value)).replace("%", " pts"),
  };
}

/** Its dates, with the times of day where it is an hour or is cut short. */
export function periodName({ from, to, start, end }: ComparedPeriod, timezone: string): string {
  const calendar = new Calendar(timezone);
  const dates = formatDates(from, to);
  const [first, last] = [start, end].map((instant) => formatClock(instant, timezone).slice(0, 5));
  if (Date.parse(start) > calendar.startOf(from)) return `${dates}, ${first} to ${last}`;
  const endMs = Date.parse(end);
  const lastDay = calendar.dateOf(endMs - 1);
  if (lastDay < from) return dates;
  return formatDates(from, lastDay) + (endMs === calendar.startOf(addDays(lastDay, 1)) ? "" : `, until ${last}`);
}
