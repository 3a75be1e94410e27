import { expect, test } from "vitest";
import { DAY, journey, track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { writeCalls } from "../support/temp-project.ts";

const CALLS = [
  ...journey("ann", "signup view pay"),
  ...journey("bob", "signup view"),
  track("ann", "pay", DAY, { usd: 5, utm_source: "news" }),
];

const body = (output) =>
  output
    .trimEnd()
    .split("\n")
    .slice(2)
    .map((line) => line.trim().split(/\s{2,}/));

test("paths, lifecycles, frequencies, drivers and sessions have commands", () =>
  withShell(async (shell) => {
    await shell.output(["import", await writeCalls(shell.folder, "calls.jsonl", CALLS)]);
    expect(body(await shell.output("paths signup"))).toEqual([
      ["step", "label", "people", "share", "ended", "next"],
      ["0", "signup", "2", "100.0%", "0", "view 2"],
      ["1", "view", "2", "100.0%", "1", "pay 1"],
      ["2", "pay", "1", "50.0%", "1"],
    ]);
    expect(await shell.output("paths pay --before --steps 2 --csv")).toMatch(
      /step,label,before,people\s+0,pay,view,1\s+1,view,\(more\),1\s+$/,
    );
    expect(await shell.output("lifecycle --interval day --sum usd --csv")).toMatch(
      /2024-01-01,2,0,0,0,0,0,0,0,0,0,false\s+2024-01-02,0,1,0,1,0,0,5,0,0,0,false\s+$/,
    );
    expect(body(await shell.output("frequency")).map((row) => row.slice(0, 2))).toEqual([
      ["days", "people"],
      ["1", "1"],
      ["2", "1"],
      ["all", "2"],
    ]);
    const drivers = "drivers signup pay --observe 1h --window 2d --now 2025-01-01T00:00:00Z --properties builtin:hour";
    expect(body(await shell.output(drivers)).slice(0, 5)).toEqual([
      ["1 of 2 people reached the goal after 1h and within 2d."],
      ["Nothing stands out from chance."],
      [""],
      ["driver", "with it", "without", "lift", "95% interval", "correlation"],
      ["pay", "1 of 1", "100.0%", "0 of 1", "0.0%", "∞", "0.52 to ∞", "1.00"],
    ]);
    expect(await shell.output(`${drivers} --csv`)).toMatch(/\npay,1,,,1,1,1,0,1,,0\.52\d+,,false\n$/);

    const sessions = async (flags = "") => (await shell.json(`trend $session${flags}`)).metrics[0].total;
    expect([await sessions(), await sessions(" --session-timeout 30s")]).toEqual([3, 6]);
    expect(await shell.output("projects set default --session-timeout 1d")).toContain("sessions end after 1d");
    expect([await sessions(), await sessions(" --where session:source=news")]).toEqual([2, 1]);
    expect((await shell.run("trend pay --by channel")).stderr).toContain("Write session:channel.");
    expect((await shell.run("trend $session --by duration")).stderr).toContain('Did you mean "durationMs"?');
  }));
