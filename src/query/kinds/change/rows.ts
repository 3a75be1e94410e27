import type { RowCell } from "../../csv.ts";
import { keyLabels } from "../../groups.ts";
import type { ChangeAnswer } from "./result.ts";
import { valueLabel } from "./summary.ts";

// The dashboard imports this file, so keep it light.

export function changeRows({ before, after, causes }: ChangeAnswer): RowCell[][] {
  const change = before === null || after === null ? null : after - before;
  return [
    ["property", "value", "before", "after", "contribution", "mix", "rate", "significant", "mirrors"],
    ["(all)", "(all)", before, after, change, null, null, null, null],
    ...causes.map((cause) => [
      ...[cause.property, ...keyLabels([cause.value], 1), cause.before, cause.after, cause.contribution],
      ...[cause.mix ?? null, cause.rate ?? null, String(cause.significant), cause.mirrors.map(valueLabel).join("; ")],
    ]),
  ];
}
