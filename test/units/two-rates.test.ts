import { expect, test } from "vitest";
import { driverSentence } from "../../src/query/kinds/drivers/sentence.ts";
import { largestDiscovery } from "../../src/stats/false-discoveries.ts";
import { exactP, ratioInterval } from "../../src/stats/two-rates.ts";
import { roughly } from "../support/roughly.ts";

const rates = (reached, people, othersReached, others) => [
  { people, reached },
  { people: others, reached: othersReached },
];

test("the exact test gives twice the smaller tail", () => {
  expect(exactP(...rates(4, 4, 0, 4))).toBeCloseTo(2 / 70, 12);
  expect(exactP(...rates(1, 4, 3, 4))).toBeCloseTo(34 / 70, 12);
  expect(exactP(...rates(1, 1, 9, 999))).toBeCloseTo(0.02, 12);
  expect(exactP(...rates(0, 5, 0, 5))).toBe(1);
  // Two standard deviations, where the normal curve holds.
  expect(exactP(...rates(5_002_236, 1e7, 4_997_764, 1e7))).toBeCloseTo(0.0455, 3);
  expect(exactP(...rates(9e5, 1e6, 1e5, 1e6))).toBe(0);
});

/** Pearson's statistic against the likeliest rates that have this ratio, which are found by trying. */
function misfit(groups, ratio) {
  const expected = (rate) => [ratio * rate, rate];
  const over = (rate, term) => expected(rate).reduce((sum, own, i) => sum + term(groups[i], own), 0);
  const likelihood = (rate) =>
    over(rate, ({ people, reached }, own) => reached * Math.log(own) + (people - reached) * Math.log(1 - own));
  const tried = Array.from({ length: 20_000 }, (_, i) => ((i + 0.5) / 20_000) * Math.min(1, 1 / ratio));
  const best = tried.reduce((a, b) => (likelihood(b) > likelihood(a) ? b : a));
  return over(best, ({ people, reached }, own) => (reached - people * own) ** 2 / (people * own * (1 - own)));
}

test("a ratio's interval ends where the counts stop fitting it, and is open where a count is 0", () => {
  for (const groups of [rates(36, 40, 16, 80), rates(0, 10, 5, 20), rates(3, 4, 0, 4), rates(5, 5, 1, 7)]) {
    const [low, high] = ratioInterval(...groups, 0.05);
    expect([low === 0, high === null]).toEqual(groups.map(({ reached }) => reached === 0));
    for (const end of [low, high].filter(Boolean)) expect(misfit(groups, end)).toBeCloseTo(1.96 ** 2, 1);
  }
  const [low, high] = ratioInterval(...rates(16, 80, 36, 40), 0.05);
  expect(ratioInterval(...rates(36, 40, 16, 80), 0.05)).toEqual(roughly([1 / high, 1 / low]));
});

test("a p-value is a discovery if a larger one is", () => {
  expect(largestDiscovery([0.9, 0.03, 0.02, 0.035], 4, 0.05)).toBe(0.035);
  expect(largestDiscovery([0.9, 0.03, 0.02, 0.035], 5, 0.05)).toBe(-1);
});

test("a driver's sentence fits its lift", () => {
  const query = { observe: "1w", goal: { event: "pay", filters: [] } };
  const invite = (lift) => driverSentence(query, { event: "invite", atLeast: 2, lift }).split(" first week ");
  expect(invite(2.54)).toEqual([
    "People who did invite 2 or more times in their",
    "were 2.5 times as likely to do pay later.",
  ]);
  expect([1.2, 1.001, 0.4, 0, null].map((lift) => invite(lift)[1])).toEqual([
    "were 20% more likely to do pay later.",
    "were about as likely to do pay later.",
    "were 60% less likely to do pay later.",
    "never did pay later.",
    "were the only ones to do pay later.",
  ]);
  expect(driverSentence(query, { property: "plan", value: "pro", lift: 12.3 }, "companies")).toBe(
    "Companies with plan = pro at the start were 12 times as likely to do pay later.",
  );
});
