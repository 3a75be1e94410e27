import { refuseField } from "../../../model/validation.ts";
import type { Kind } from "../../kind.ts";
import { type DriversPlan, planDrivers, planOneDriver, refuseManyValues } from "./plan.ts";
import { presentDrivers } from "./present.ts";
import type { DriversResult } from "./result.ts";
import { driversRows } from "./rows.ts";
import { driverFields, driversSchema } from "./schema.ts";
import { goalAsDriver, whyEmpty } from "./warnings.ts";

export const drivers: Kind<typeof driversSchema, DriversPlan, DriversResult, typeof driverFields> = {
  schema: driversSchema,
  rows: driversRows,

  async answer(query, context) {
    const planner = context.planner(query);
    const plan = planDrivers(query, planner);
    const { all } = await context.count(plan);
    for (const [i, property] of plan.properties.entries()) refuseManyValues(property, all.values[i].length);
    const dimensions = plan.properties.map(({ dimension }) => dimension);
    const result = presentDrivers(all, dimensions, query.limit);
    return {
      ...result,
      query: { ...query, ...planner.timeframe.fields },
      warnings: [...whyEmpty(query, all, planner.nouns), ...goalAsDriver(query, plan, result.drivers)],
    };
  },

  selectors: ({ start, goal }) => [
    { path: "start", selector: start, looksEmpty: ({ people, pending, early }) => people + pending + early === 0 },
    { path: "goal", selector: goal, isOutcome: true, looksEmpty: ({ reached }) => reached === 0 },
  ],

  people: {
    fields: driverFields,
    plan(query, { driver, with: has, reached = null }, planner) {
      if (has !== undefined && !driver) refuseField("with", "it needs a driver.");
      const wanted = driver && ("event" in driver ? { atLeast: driver.atLeast } : { value: driver.value });
      return {
        plan: planOneDriver(query, driver, planner),
        focus: { driver: wanted ?? null, has: has ?? true, reached },
      };
    },
  },
};
