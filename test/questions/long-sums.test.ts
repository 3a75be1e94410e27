import { expect, test } from "vitest";
import { track } from "../support/calls.ts";
import { withLibraryProject } from "../support/library-project.ts";
import { trend } from "./shapes.ts";

// Not a story: the model adds naively. One large refund makes a short list drift as far as a very long one would.
test("a sum is right to the cent where plain addition drifts", () =>
  withLibraryProject({}, async (project) => {
    const amounts = [1e13, ...Array(5000).fill(3.24), -1e13];
    await project.ingest(amounts.map((usd, index) => track("ann", "pay", index, { usd })));
    const { metrics } = await project.query(trend([{ measure: "sum", property: "usd" }]));
    expect(metrics[0].total).toBeCloseTo(16_200, 2);
  }));
