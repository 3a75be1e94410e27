import * as z from "zod";
import { SECOND_MS } from "../model/duration.ts";
import { validate } from "../model/validation.ts";
import { isRange } from "./addresses.ts";

/** How a server sends messages. Only its operator sets these. */
export interface DeliveryOptions {
  /** Where people open the dashboard, for links. */
  readonly url?: string;
  readonly smtp?: SmtpOptions;
  /** Addresses, ranges or `loopback` on the server's own network that webhooks may reach. Default: none. */
  readonly allowedAddresses?: readonly string[];
  /** @internal Gives the IP addresses of a host name. */
  readonly resolve?: (host: string) => Promise<string[]>;
  /** @internal The most that one try may take. */
  readonly timeoutMs?: number;
}

export interface SmtpOptions {
  readonly host: string;
  /** Default: 587. */
  readonly port?: number;
  /** The sender's e-mail address. */
  readonly from: string;
  readonly login?: { readonly user: string; readonly password: string };
}

/** Stricter than the standard, so that no address can be read as two, or as a name with an address. */
export const mailboxSchema = z
  .string()
  .trim()
  .max(254)
  .regex(z.regexes.html5Email, "expected one e-mail address, such as team@example.com.");

const smtpSchema = z.strictObject({
  host: z.union([z.hostname(), z.ipv6()], "expected a host name or an IP address, with no port."),
  port: z.int().min(1).max(65_535).default(587),
  from: mailboxSchema,
  login: z.strictObject({ user: z.string().min(1), password: z.string().min(1) }).optional(),
});

/** Where `serve` listens unless it is told otherwise. */
export const USUAL_URL = "http://127.0.0.1:4400";

const settingsSchema = z.strictObject({
  url: z.string().default(USUAL_URL),
  smtp: smtpSchema.optional(),
  allowedAddresses: z
    .array(z.string().refine(isRange, "expected an IP address, a range such as 10.0.0.0/8, or loopback."))
    .default([]),
  resolve: z.custom<NonNullable<DeliveryOptions["resolve"]>>().optional(),
  timeoutMs: z
    .int()
    .min(1)
    .default(20 * SECOND_MS),
});

export type DeliverySettings = z.output<typeof settingsSchema>;
export type SmtpSettings = z.output<typeof smtpSchema>;

export function resolveDelivery(options: DeliveryOptions): DeliverySettings {
  return validate(settingsSchema, options, "settings for messages");
}
