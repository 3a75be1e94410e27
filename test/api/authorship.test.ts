import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/operations/table.ts";
import { withServer } from "../support/server.ts";

const makers = ({ createdBy, updatedBy }) => [createdBy, updatedBy];

test("definitions, experiments and rollups know who made and last changed them", () =>
  withServer(async ({ folder, project }) => {
    const as = (by, name, input) =>
      OPERATIONS[name].perform(input, { folder, projectName: "default", access: "admin", by });
    const authors = async () =>
      Object.fromEntries((await project.definitions.get()).authorship.map((one) => [one.name, makers(one)]));

    const segments = { Buyers: { filters: [{ did: "buy", ever: true }] }, Gone: { filters: [] } };
    await as("ann", "applyDefinitions", { definitions: { segments, events: { buy: { hidden: true } } } });
    const definitions = { segments: { Buyers: segments.Buyers }, events: { buy: { hidden: false } } };
    await as("cy", "applyDefinitions", { definitions, dryRun: true });
    await as("bo", "applyDefinitions", { definitions });
    expect((await project.definitions.get()).definitions).toEqual(definitions);
    expect(await authors()).toEqual({ Buyers: ["ann", "ann"], buy: ["ann", "bo"] });
    await as("cy", "updateDefinitions", { definitions: { segments: { Gone: segments.Gone } } });
    expect((await authors()).Gone).toEqual(["cy", "cy"]);

    const name = "banner";
    const plan = { name, arms: [{ name: "a" }, { name: "b" }], metrics: ["buy"] };
    expect(makers(await as("ann", "addExperiment", plan))).toEqual(["ann", "ann"]);
    expect(makers(await as("bo", "startExperiment", { name }))).toEqual(["ann", "bo"]);
    expect(makers(await as("cy", "setExperiment", { name, description: "" }))).toEqual(["ann", "bo"]);
    expect(makers(await as("cy", "endExperiment", { name }))).toEqual(["ann", "cy"]);

    await as("ann", "addRollup", { name });
    expect((await as("bo", "addRollup", { name })).map(makers)).toEqual([["ann", "ann"]]);
    expect((await as("bo", "addRollup", { name, people: true })).map(makers)).toEqual([["ann", "bo"]]);
  }));
