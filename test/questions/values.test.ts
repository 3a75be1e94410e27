import { HOUR, identify, track } from "../support/calls.ts";
import {
  attempts,
  everyone,
  firstDay,
  group,
  measures,
  ofPerson,
  other,
  person,
  totals,
  trend,
  where,
} from "./shapes.ts";
import { story } from "./story.ts";

const eventsWith = (name, values) => values.map((value) => track("ann", "open", 0, { [name]: value }));
const personWhere = (name, op, value) => ({ filters: [{ ...ofPerson(name), op, value }] });

story(
  "nested objects flatten to dotted names",
  eventsWith("cart", [{ item: { size: "M" } }, { item: { size: "L" } }]),
  measures([where("cart.item.size", "eq", "M"), 1], [where("cart", "set"), 0]),
);

story(
  "null and empty text are unset; zero, false and an empty list are set",
  eventsWith("coupon", [null, "", undefined, 0, false, []]),
  measures([where("coupon", "set"), 3], [where("coupon", "notSet"), 3]),
);

story(
  "eq and in compare plain text",
  eventsWith("code", [8, "8", "008", "8.0", true, "true", "True"]),
  measures(
    [where("code", "eq", 8), 2],
    [where("code", "eq", "8"), 2],
    [where("code", "eq", "008"), 1],
    [where("code", "eq", "true"), 2],
    [where("code", "in", [8, true]), 4],
  ),
);

story(
  "letter case matters, except to contains",
  eventsWith("city", ["Århus", "århus", "Oslo", 1250]),
  measures(
    [where("city", "eq", "århus"), 1],
    [where("city", "contains", "ÅRH"), 2],
    [where("city", "contains", "25"), 1],
  ),
);

story(
  "contains takes a final sigma for a sigma, and keeps the dot of a capital I",
  eventsWith("street", ["ΟΔΟΣ", "οδοσήμανση", "İzmir", "izmir"]),
  measures([where("street", "contains", "ΟΔΟΣ"), 2], [where("street", "contains", "İZ"), 1]),
);

story(
  "neq and notIn match unset, and no other comparison does",
  eventsWith("size", [1, 2, null]),
  measures(
    [where("size", "neq", 1), 2],
    [where("size", "notIn", [1, 2]), 1],
    [where("size", "lt", 9), 2],
    [where("size", "in", [1, 2, "null"]), 2],
  ),
);

story(
  "a list matches if any element does, and is one key in a breakdown",
  eventsWith("tags", [["red", 4], ["red", null, "", 4], "red", ["blue"]]),
  measures([where("tags", "eq", "red"), 3], [where("tags", "neq", "red"), 1], [where("tags", "gt", 3), 2]),
  [
    trend([{}], { breakdown: ["tags"] }),
    {
      ...firstDay(4),
      groups: [group(['["red",4]'], totals(2)), group(["blue"], totals(1)), group(["red"], totals(1))],
    },
  ],
);

story(
  "a list of one is its element wherever a value is a key, though text that spells such a list is not",
  [
    ...eventsWith("org", [["acme"], "acme", '["acme"]', [7], "7", ['a "b"'], [], ["x", "y"]]),
    identify("kim", 0, { org: ["acme"] }),
    track("kim", "view", 0, { team: ["red"] }),
    track("kim", "pay", 1, { team: "red" }),
  ],
  measures([{ measure: "distinct", property: "org" }, 6]),
  [
    trend([where("org", "set")], { breakdown: ["org"] }),
    {
      ...firstDay(8),
      groups: [
        ...["7", "acme"].map((key) => group([key], totals(2))),
        ...['["acme"]', '["x","y"]', "[]", 'a "b"'].map((key) => group([key], totals(1))),
      ],
    },
  ],
  [trend(["pay"], { breakdown: [ofPerson("org")] }), { ...firstDay(1), groups: [group(["acme"], totals(1))] }],
  [
    {
      kind: "people",
      of: { kind: "funnel", steps: ["view", "pay"], holdConstant: ["team"], breakdown: ["team"] },
      step: 2,
      group: ["red"],
      properties: [],
    },
    attempts({ kim: [0, 1] }),
  ],
);

story(
  "ranges, sums and means use numbers and numeric text, and pass over the rest",
  eventsWith("usd", [2, "4", "1.2e1", " 5", "0x10", "free", true, null]),
  measures(
    [where("usd", "gt", 4), 1],
    [where("usd", "gte", 4), 2],
    [where("usd", "lt", 4), 1],
    [where("usd", "lte", 4), 2],
    [{ measure: "sum", property: "usd" }, 18],
    [{ measure: "mean", property: "usd" }, 6],
  ),
);

story(
  "filters are ANDed, and the question's are added to every selector",
  [
    track("ann", "open", 0, { os: "ios", beta: true }),
    track("ann", "open", 0, { os: "ios" }),
    track("ann", "open", 0, { os: "web", beta: true }),
    track("ann", "pay", 0, { os: "web" }),
  ],
  [trend([{ event: ["open", "pay"] }, where("beta", "set")], where("os", "eq", "ios")), firstDay(2, 1)],
);

story(
  "a person's property is the latest write over all their ids, and holds for earlier events too",
  [
    identify("@phone", 3 * HOUR, { plan: "team" }),
    identify("ann@phone", 2 * HOUR, { plan: "solo", seats: 3 }),
    track("ann", "open", 0, { plan: "trial" }),
    track("", "open"),
  ],
  measures(
    [personWhere("plan", "eq", "team"), 1],
    [personWhere("plan", "notSet"), 1],
    [where("plan", "eq", "team"), 0],
  ),
  everyone(person(["user:ann", "anonymous:phone"], { plan: "team", seats: 3 })),
);

story(
  "tied writes go to the greatest text, and a later null unsets",
  [
    identify("ann", 0, { seats: 9, plan: "solo", city: "Oslo" }),
    identify("ann", 0, { seats: 10, plan: null }),
    identify("ann", 1, { city: null }),
    track("ann", "open"),
  ],
  everyone(person(["user:ann"], { seats: 9, plan: "solo" })),
);

story(
  "groups go by size, then by code point, with unset last",
  eventsWith("mark", [null, "😀", "～", "a", "Z", "big", "big"]),
  [
    trend([{}], { breakdown: ["mark"] }),
    {
      ...firstDay(7),
      groups: [group(["big"], totals(2)), ...["Z", "a", "～", "😀", null].map((mark) => group([mark], totals(1)))],
    },
  ],
  [
    trend([{}], { breakdown: ["mark"], limit: 2 }),
    { ...firstDay(7), groups: [group(["big"], totals(2)), group(["Z"], totals(1)), other(totals(4))] },
  ],
);

story(
  "a key has one part for each property, of either scope",
  [identify("ann", 0, { plan: "team" }), ...eventsWith("seats", [2, "2", null]), track("bob", "open", 0, { seats: 2 })],
  [
    trend([{}], { breakdown: ["seats", ofPerson("plan")] }),
    {
      ...firstDay(4),
      groups: [group(["2", "team"], totals(2)), group(["2", null], totals(1)), group([null, "team"], totals(1))],
    },
  ],
);
