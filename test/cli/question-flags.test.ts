import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/run.ts";
import { Terminal } from "../../src/cli/terminal.ts";
import { KINDS } from "../../src/query/kinds/registry.ts";

/** The flags that a command turns into another field, or that only change what it prints. */
const READ_BY_COMMAND = {
  retention: ["sum", "countReturns", "counts"],
  trend: ["measure", "property", "p", "formula"],
  campaign: ["model", "window", "viewWindow"],
  paths: ["before"],
  lifecycle: ["sum"],
  change: ["measure", "property", "window"],
};

// A flag that is named like no field would be left out of the question without a word.
test.for(Object.keys(KINDS))("every flag of %s reaches its question", (kind) => {
  const { options } = createProgram(new Terminal(process)).commands.find((command) => command.name() === kind);
  const fields = Object.keys(KINDS[kind].schema.shape).map(
    (field) => ({ filters: "where", breakdown: "by" })[field] ?? field,
  );
  const others = options.map((option) => option.attributeName()).filter((flag) => !fields.includes(flag));
  expect(others).toEqual(["csv", ...(READ_BY_COMMAND[kind] ?? [])]);
});
