import { type ReactNode, useState } from "react";
import { plainText, type Scalar } from "../../../src/model/values.ts";
import type { Dimension } from "../../../src/query/expr/schema.ts";
import type { TrendAnswer } from "../../../src/query/kinds/trend/present.ts";
import { useAnswer } from "../api/hooks.ts";
import { useVocabulary } from "../api/vocabulary.ts";
import { asTyped, SearchList } from "../forms/search-list.tsx";
import { explain } from "../lib/error-wording.ts";
import { formatShort } from "../lib/format.ts";
import { useDebounced } from "../lib/use-debounced.ts";
import type { EventChoice } from "./event-picker.tsx";

const MOST_VALUES = 50;

/** The commonest values that contain what is typed: a trend, broken down by the property. */
export function ValueList({
  of: { property, scope },
  event,
  chosen,
  onPick,
}: {
  of: Dimension;
  event: EventChoice;
  chosen: readonly string[];
  onPick(value: string): void;
}): ReactNode {
  const [text, setText] = useState("");
  const asked = useDebounced(text);
  const found = useAnswer(
    {
      kind: "trend",
      metrics: [{ event }],
      filters: [asked === "" ? { property, scope, op: "set" } : { property, scope, op: "contains", value: asked }],
      breakdown: [{ property, scope }],
      interval: "month",
      limit: MOST_VALUES,
    },
    { keepsLast: true },
  );
  const vocabulary = useVocabulary().data;
  const names = { event: vocabulary?.properties, person: vocabulary?.personProperties }[scope];
  const counts = countsIn(found.data, names?.find(({ name }) => name === property)?.hasLists ?? false);
  const values = [...new Set([...counts.keys(), ...chosen])]
    .filter((value) => value.toLowerCase().includes(text.toLowerCase()))
    .sort((a, b) => Number(b === text) - Number(a === text));
  const suggestions = values.map((value) => ({
    id: `value ${value}`,
    label: value,
    note: counts.has(value) ? formatShort(counts.get(value) as number) : undefined,
    isChosen: chosen.includes(value),
    onPick: () => onPick(value),
  }));
  return (
    <SearchList
      label="Search values"
      text={text}
      onText={setText}
      suggestions={text === "" || values.includes(text) ? suggestions : [...suggestions, asTyped(text, onPick)]}
      status={found.error ? explain(found.error) : found.data ? "These events have no value for it." : "Looking…"}
    />
  );
}

/** A breakdown has a list as one key, but a filter matches its elements. */
function countsIn(answer: TrendAnswer | undefined, hasLists: boolean): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { key, metrics } of answer?.groups ?? []) {
    if (!key?.[0]) continue;
    for (const value of (hasLists && elementsOf(key[0])) || [key[0]])
      counts.set(value, (counts.get(value) ?? 0) + (metrics[0].total ?? 0));
  }
  return counts;
}

function elementsOf(text: string): string[] | undefined {
  try {
    return (JSON.parse(text) as Scalar[]).map(plainText);
  } catch {
    return undefined;
  }
}
