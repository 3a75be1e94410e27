import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { counted } from "../../../../../src/model/text.ts";
import { filterLabel } from "../../../../../src/query/expr/labels.ts";
import type { Filter } from "../../../../../src/query/expr/schema.ts";
import type { TrendAnswer } from "../../../../../src/query/kinds/trend/present.ts";
import { useDefinitionsWrite } from "../../../api/definitions.ts";
import { useAnswer } from "../../../api/hooks.ts";
import { useNames } from "../../../api/vocabulary.ts";
import { FilterList } from "../../../builder/filters.tsx";
import { ErrorNotice } from "../../../forms/field-errors.tsx";
import { Select, TextField } from "../../../forms/fields.tsx";
import { FormDialog } from "../../../forms/form.tsx";
import { Notice, Skeleton } from "../../../kit/states.tsx";
import { formatPeople } from "../../../lib/format.ts";
import { useDebounced } from "../../../lib/use-debounced.ts";
import { allOf, partsOf } from "./conditions.ts";

interface RulesProps {
  /** As they were when the dialog opened. */
  readonly rules: readonly Filter[];
  onClose(): void;
}

/** The people and the events that a rule takes, over all time. */
export function useReach(rule: Filter): UseQueryResult<TrendAnswer> {
  const metrics = [{ measure: "people" as const }, { measure: "count" as const }];
  return useAnswer({ kind: "trend", metrics, filters: [rule], interval: "year", everyone: true });
}

function Reach({ rule }: { rule: Filter }): ReactNode {
  const { data, error } = useReach(JSON.parse(useDebounced(JSON.stringify(rule))));
  if (!data) return error ? <ErrorNotice error={error} /> : <Skeleton height="2.5rem" />;
  const [people, events] = data.metrics.map(({ total }) => total ?? 0);
  if (events === 0) return <Notice tone="warning">No event passes this rule so far.</Notice>;
  return (
    <Notice>
      The rule covers {counted(events, "event")} of {formatPeople(people)}, in every question, board and experiment.
    </Notice>
  );
}

/** The easy way: by the domain of an e-mail address. */
export function StaffDialog({ rules, onClose }: RulesProps): ReactNode {
  const known = useNames().data?.personProperties.map(({ name }) => name) ?? [];
  const likely = known.find((name) => /^\$?e-?mail([ _]?address)?$/i.test(name)) ?? "email";
  const [chosen, choose] = useState<string>();
  const [typed, setTyped] = useState("");
  const property = chosen ?? likely;
  // With the @, so that `example.com` does not take `notexample.com`.
  const endings = (typed.match(/[^\s,;]+/g) ?? []).map((domain) => `@${domain.replace(/^.*@/, "")}`);
  const parts = endings.map((value): Filter => ({ property, scope: "person", op: "endsWith", value }));
  const rule = parts.length === 1 ? parts[0] : { any: parts };
  const save = useDefinitionsWrite(onClose);
  return (
    <FormDialog
      title="Leave out staff"
      action="Leave out"
      change={save}
      onSubmit={() => save.mutate({ leaveOut: [...rules, rule] })}
      onClose={onClose}
    >
      <TextField
        label="E-mail domain"
        placeholder="example.com"
        hint="Put commas between several."
        autoFocus
        autoCapitalize="none"
        required
        pattern=".*[^\s,;@].*"
        value={typed}
        onChange={setTyped}
      />
      <Select
        label="Person property with the address"
        options={[...new Set([likely, ...known])].map((name) => ({ value: name, label: name }))}
        value={property}
        onChange={choose}
      />
      {parts.length > 0 && <Reach rule={rule} />}
    </FormDialog>
  );
}

const NO_FILTER = new Error("The rule needs a complete filter.");

/** With no `index`, it adds one. */
export function RuleDialog({ rules, index, onClose }: RulesProps & { index?: number }): ReactNode {
  const [filters, setFilters] = useState(index === undefined ? [] : partsOf(rules[index]));
  const [wasSubmitted, setSubmitted] = useState(false);
  const save = useDefinitionsWrite(onClose);
  function submit(): void {
    setSubmitted(true);
    if (filters.length > 0) save.mutate({ leaveOut: rules.toSpliced(index ?? rules.length, 1, allOf(filters)) });
  }
  return (
    <FormDialog
      title="Leave out events"
      action="Save rule"
      change={{ isPending: save.isPending, error: wasSubmitted && filters.length === 0 ? NO_FILTER : save.error }}
      onSubmit={submit}
      onClose={onClose}
    >
      <p className="muted">Events that pass all of these are left out. A filter about people takes all their events.</p>
      <FilterList inDefinition value={filters} onChange={setFilters} />
      {filters.length > 0 && <Reach rule={allOf(filters)} />}
    </FormDialog>
  );
}

export function RemoveRuleDialog({ rules, index, onClose }: RulesProps & { index: number }): ReactNode {
  const remove = useDefinitionsWrite(onClose);
  return (
    <FormDialog
      title="Count them again?"
      action="Remove rule"
      change={remove}
      onSubmit={() => remove.mutate({ leaveOut: rules.toSpliced(index, 1) })}
      onClose={onClose}
    >
      <p className="data-text">{filterLabel(rules[index])}</p>
      <Reach rule={rules[index]} />
    </FormDialog>
  );
}
