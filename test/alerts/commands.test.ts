import { expect, test } from "vitest";
import { open } from "../../src/index.ts";
import { DAY, track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";

test("alerts are previewed, set, paused and deleted from the command line", () =>
  withShell(async (shell) => {
    const project = await open(shell.data, { threads: 1 });
    await project.ingest([track("ann", "order", new Date(Date.now() - 5 * DAY).toISOString())]);
    await project.saved.addQuestion({ name: "Orders", report: { question: { kind: "trend", metrics: ["order"] } } });
    await project.destinations.add({ name: "Team", kind: "email", to: ["team@example.com"] });
    await project.close();
    const output = async (command) => {
      const { stdout, stderr } = await shell.run(`alerts ${command}`);
      return stdout + stderr;
    };
    expect(await output("preview Orders --below 1")).toMatch(/is below 1: it would have fired 1 time in/);
    expect(await output("add Order")).toContain('There is no saved question "Order". Did you mean "Orders"?');
    expect(await output("add Orders --change 20 --direction down --week-before --to Team")).toBe(
      '"Orders" is on: order: count, by day, falls by more than 20% from a week before.\n',
    );
    expect(await output("enable rejects")).toContain("It has no destination");
    await output("enable --to Team");
    await output("pause Orders");
    expect(await output("list")).toMatch(/Orders +paused +the command line/);
    await output("remove Orders");
    const left = JSON.parse(await output("list --json"));
    expect(left.map(({ rule, destinationIds }) => `${rule.type} ${destinationIds.length}`).sort()).toEqual([
      ...["experiments 1", "rejects 1", "silence 1", "upkeep 1"],
    ]);
  }));
