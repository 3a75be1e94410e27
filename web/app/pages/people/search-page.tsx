import "./search-page.css";
import type { ReactNode } from "react";
import type { ListedUnit } from "../../../../src/query/browse.ts";
import type { Params } from "../../../../src/query/dashboard-paths.ts";
import { useUnitNamer } from "../../api/units.ts";
import { SearchField, Select } from "../../forms/fields.tsx";
import { Page, Tabs } from "../../kit/layout.tsx";
import { capitalised } from "../../lib/format.ts";
import { editAddress, useHref, useLocation } from "../../lib/location.ts";
import { useDebounced } from "../../lib/use-debounced.ts";
import { useListedUnits } from "../../people/keys.ts";
import { Matches } from "./matches.tsx";

/** Lists and searches people, or a unit's keys. `known` has the properties that they have. */
export function SearchPage({ unit, known }: { unit?: ListedUnit; known: readonly string[] }): ReactNode {
  const { params } = useLocation();
  const href = useHref();
  const [units, name] = [useListedUnits() ?? [], useUnitNamer()];
  const hrefOf = (own: ListedUnit | undefined, search: Params = {}): string =>
    own ? href("unit", { name: own.property, ...search }) : href("people", search);

  const typed = params.get("q") ?? "";
  const property = params.get("property") || undefined;
  const text = useDebounced(typed.trim());
  const change = (changed: Params): void => editAddress(hrefOf(unit, { q: typed, property, ...changed }));
  const properties = [...new Set([...known, ...(property ? [property] : [])])].sort();
  const id = unit ? "key" : "id";
  const tabs = [undefined, ...units].map((own) => {
    const { plural } = name(own);
    // Two vendors' companies have one name until an alias joins them.
    const isShared = own && units.some((other) => other !== own && name(other).plural === plural);
    const label = capitalised(plural) + (isShared ? ` (${own.property})` : "");
    return { label, href: hrefOf(own), isCurrent: own?.property === unit?.property };
  });
  return (
    <Page title={capitalised(name(unit).plural)}>
      {units.length > 0 && <Tabs label="What to list" tabs={tabs} />}
      <div className="card stack">
        <search className="people-search">
          <SearchField
            label={`Search ${name(unit).plural}`}
            placeholder={`Search by ${property ?? (properties.length > 0 ? `${id} or property` : id)}`}
            value={typed}
            onChange={(q) => change({ q })}
          />
          {properties.length > 0 && (
            <Select
              label="Where to look"
              hidesLabel
              options={[
                { value: "", label: `In ${id}s and all properties` },
                ...properties.map((name) => ({ value: name, label: `In ${name}` })),
              ]}
              value={property ?? ""}
              onChange={(name) => change({ property: name })}
            />
          )}
        </search>
        <Matches {...{ unit, text, property }} everywhere={hrefOf(unit, { q: text })} />
      </div>
    </Page>
  );
}
