import * as z from "zod";
import { digestPeriodSchema, scheduleSchema } from "../../query/digest-schedule.ts";
import { DELIVERY_LIMITS } from "../delivery/inputs.ts";

const boardId = z.string().trim().min(1);
const destinationIds = z.array(z.string()).min(1, "choose at least one destination.").max(DELIVERY_LIMITS.destinations);

/** What each method of `Digests` takes, and so each of its routes. */
export const DIGEST_INPUTS = {
  set: z.strictObject({
    boardId,
    schedule: scheduleSchema.prefault({}).describe("When it is sent."),
    destinationIds: destinationIds.describe("Where it is sent."),
  }),
  remove: z.strictObject({ boardId }),
  preview: z.strictObject({ boardId, every: digestPeriodSchema }),
  send: z.strictObject({
    boardId,
    every: digestPeriodSchema
      .unwrap()
      .optional()
      .describe("The period to cover. Default: that of the board's digest, or else `week`."),
    destinationIds: destinationIds.optional().describe("Default: those of the board's digest."),
  }),
};

export type DigestInput<Method extends keyof typeof DIGEST_INPUTS> = z.input<(typeof DIGEST_INPUTS)[Method]>;
