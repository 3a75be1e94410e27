import { type ChangePlan, isRatio, MOMENTS } from "../../../query/kinds/change/plan.ts";
import { funnelKernel } from "../funnel/kernel.ts";
import type { Kernel, KeyCodec } from "../kernel.ts";
import { withScratch } from "../scratch.ts";
import type { Split } from "../timelines.ts";
import { type Items, itemsReader, keptItems } from "./items.ts";
import { type MomentsState, MomentsTable, totalsOf } from "./moments.ts";

export const changeKernel: Kernel<ChangePlan> = {
  selections({ items, splits, covers }) {
    if (items.measure === "conversion") {
      const [entries, ...others] = funnelKernel.selections(items.funnels[0]);
      return [{ ...entries, splits }, ...others];
    }
    const { selector, amount, measure } = items;
    return [{ selectors: [selector], splits, amount, range: covers, isAddedUp: measure === "perPerson" }];
  },

  tally(plan) {
    const [readItems, divides] = [itemsReader(plan), isRatio(plan.items)];
    const [whole, ...bySplit] = [null, ...plan.splits].map(() => new MomentsTable(divides));
    const tables = [whole, ...bySplit];
    return {
      add(lists, codec) {
        const { slots, splits = [] } = lists[0];
        if (slots.length === 0) return;
        const items = withoutValues(readItems(lists), plan, splits, codec);
        const totals = totalsOf(items, divides);
        whole.addWhole(totals);
        for (const [i, split] of splits.entries())
          withScratch(() => bySplit[i].add(items, totals, items.codesIn(split), split));
      },
      keys: () => [],
      state: () => tables.map((table) => table.state()),
      merge(states: MomentsState[]) {
        for (const [i, table] of tables.entries()) table.merge(states[i]);
      },
      countsOf: (_, codec) => ({
        whole: [...(whole.state().get(0) ?? new Float64Array(MOMENTS))],
        splits: bySplit.map((table, split) =>
          table.hasTooMany
            ? null
            : [...table.state()]
                .filter(([, moments]) => moments.some((sum) => sum !== 0))
                .sort(([a], [b]) => a - b)
                .map(([key, moments]) => ({ value: codec.splitText(split, key), moments: [...moments] })),
        ),
      }),
    };
  },

  findPeople() {
    throw new Error("A change lists no people.");
  },
};

function withoutValues(all: Items, { without }: ChangePlan, splits: readonly Split[], codec: KeyCodec): Items {
  return without.reduce((items, { split, value }) => {
    const [codes, { keys }, key] = [items.codesIn(splits[split]), splits[split], codec.splitKey(split, value)];
    return keptItems(items, (item) => keys[codes[item]] !== key);
  }, all);
}
