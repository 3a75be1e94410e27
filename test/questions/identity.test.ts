import { alias, DAY, identify, track } from "../support/calls.ts";
import { everyone, listOf, measures, person, trend } from "./shapes.ts";
import { story } from "./story.ts";

const opens = (...whos) => whos.map((who) => track(who, "open"));
const doers = (event, ...people) => [{ kind: "people", of: trend([{ event }]) }, listOf(...people)];

story(
  "user ids and anonymous ids are separate name spaces",
  opens("kim", "@kim"),
  everyone(person(["user:kim"]), person(["anonymous:kim"])),
);

story(
  "an event with both ids links them, over all history",
  [track("@phone", "open"), track("ann@phone", "pay", 30 * DAY)],
  doers("open", person(["user:ann", "anonymous:phone"])),
);

story(
  "a person's id is the lowest hash of their ids",
  opens("ann@phone"),
  // md5("user:ann") and md5("anonymous:phone") start with 661ec814814db6f4 and f70403cba3881705.
  everyone({ personId: "661ec814814db6f4", userIds: ["ann"], properties: {} }),
);

story(
  "an alias links its previous id in both name spaces",
  [...opens("old", "@old"), alias("old", "new", DAY)],
  everyone(person(["user:new", "user:old", "anonymous:old"])),
);

story(
  "an alias to itself links the anonymous id, and leaves the user id free to change",
  [...opens("@kim"), alias("kim", "kim", 0), alias("kim", "lee", 1)],
  everyone(person(["user:kim", "user:lee", "anonymous:kim"])),
);

story(
  "a device follows its earliest link, even one that arrives last",
  async (project) => {
    await project.ingest([track("@kiosk", "open", 5), track("ann@kiosk", "pay", 2)]);
    await project.query(trend([{}]));
    await project.ingest([identify("bob@kiosk", 1)]);
  },
  doers("open", person(["user:bob", "anonymous:kiosk"])),
  doers("pay", person(["user:ann"])),
);

story(
  "tied links go to the smallest user id",
  [identify("9@kiosk"), identify("10@kiosk"), ...opens("@kiosk")],
  everyone(person(["user:10", "anonymous:kiosk"])),
);

story(
  "a merge joins two users whatever their links",
  async (project) => {
    await project.ingest([track("ann@kiosk", "open", 1), track("bob@kiosk", "open", 2)]);
    await project.merge("bob", "ann");
  },
  everyone(person(["user:ann", "user:bob", "anonymous:kiosk"])),
);

story(
  "removing a link lets the refused one through, and lasts when the link is sent again",
  async (project) => {
    await project.ingest([identify("ann@kiosk", 1), identify("bob@kiosk", 2), ...opens("@kiosk")]);
    await project.unlink("kiosk", "ann");
    await project.ingest([identify("ann@kiosk", 0)]);
  },
  everyone(person(["user:bob", "anonymous:kiosk"])),
);

story(
  "removing a merge splits only what it held together, and a new merge joins again",
  async (project) => {
    await project.ingest(opens("ann", "bob", "cy", "di"));
    await project.merge("ann", "bob");
    await project.merge("bob", "cy");
    await project.merge("cy", "di");
    await project.unlink("bob", "cy");
    await project.unlink("cy", "di");
    await project.merge("cy", "di");
  },
  everyone(person(["user:ann", "user:bob"]), person(["user:cy", "user:di"])),
);

const PLACEHOLDERS = ["", "NULL", '"null"', "'Guest'", "N/A", "[object Object]", "<nil>", "{}", "NaN", "anon"];

story(
  "placeholders are no id at all",
  [
    ...PLACEHOLDERS.map((userId) => track({ userId }, "open")),
    ...opens("ann@00000000-0000-0000-0000-000000000000", "unknown@phone"),
  ],
  measures([{}, 12]),
  everyone(person(["user:ann"]), person(["anonymous:phone"])),
);

story(
  "0 and -1 count only with no other id, and never link",
  [...opens("0@phone", "ann@-1", "@-1", "0@-1"), alias("0", "ann")],
  everyone(person(["anonymous:phone"]), person(["user:ann"]), person(["anonymous:-1"]), person(["user:0"])),
);
