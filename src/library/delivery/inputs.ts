import * as z from "zod";
import { mailboxSchema } from "../../outbound/settings.ts";

/** For one project. `docs/operate/destinations.md` lists these. */
export const DELIVERY_LIMITS = { destinations: 50, recipients: 50, history: 500 } as const;

const id = z.string().trim().min(1);
const name = z.string().trim().min(1).max(100);
const to = z.array(mailboxSchema).min(1).max(DELIVERY_LIMITS.recipients).describe("For `email`: who gets it.");
const url = z
  .string()
  .trim()
  .max(2_000)
  .refine(
    (text) => /^https?:\/\//i.test(text) && URL.canParse(text),
    "expected an address that starts with https:// or http://.",
  )
  .describe("For `slack` and `webhook`: where to post. It is never shown again.");

export const DESTINATION_KINDS = ["email", "slack", "webhook"] as const;

/** What each method of `Destinations` and `Deliveries` takes, and so each of its routes. */
export const DELIVERY_INPUTS = {
  add: z.strictObject({
    name,
    kind: z.enum(DESTINATION_KINDS).describe("E-mail, a Slack-style webhook or a signed webhook."),
    to: to.optional(),
    url: url.optional(),
  }),
  set: z.strictObject({
    id,
    name: name.optional(),
    to: to.optional(),
    url: url.optional(),
    newSecret: z.boolean().optional().describe("For `webhook`: replaces its signing secret."),
  }),
  one: z.strictObject({ id }),
  history: z.strictObject({ destinationId: id.optional().describe("Only the messages to this destination.") }),
};

export type DeliveryInput<Method extends keyof typeof DELIVERY_INPUTS> = z.input<(typeof DELIVERY_INPUTS)[Method]>;
