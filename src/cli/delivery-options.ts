import { Option } from "commander";
import { FootfallError } from "../model/errors.ts";
import type { DeliveryOptions } from "../outbound/settings.ts";

/** Not an option, since other users of the machine can read a command line. */
const PASSWORD_VARIABLE = "FOOTFALL_SMTP_PASSWORD";

type DeliveryFlags = Partial<Record<"smtpHost" | "smtpPort" | "smtpFrom" | "smtpUser" | "allowWebhooksTo", string>>;

export function deliveryOptions(): Option[] {
  return [
    new Option("--smtp-host <host>", "the mail server that sends alerts and digests").env("FOOTFALL_SMTP_HOST"),
    new Option("--smtp-port <port>", "its port; 465 starts with TLS (default: 587)").env("FOOTFALL_SMTP_PORT"),
    new Option("--smtp-from <address>", "the e-mail address that they come from").env("FOOTFALL_SMTP_FROM"),
    new Option(
      "--smtp-user <name>",
      `the login at the mail server; the password is read from ${PASSWORD_VARIABLE}`,
    ).env("FOOTFALL_SMTP_USER"),
    new Option(
      "--allow-webhooks-to <addresses>",
      "what webhooks may reach on the server's own network: addresses, ranges or loopback, with commas between",
    )
      .env("FOOTFALL_ALLOW_WEBHOOKS_TO")
      .argParser((list: string, earlier = "") => `${earlier},${list}`),
  ];
}

/** For a command that sends with no server running. */
export function deliveryFlagsOfEnvironment(): DeliveryFlags {
  return Object.fromEntries(
    deliveryOptions().map((option) => [option.attributeName(), process.env[option.envVar as string]]),
  );
}

/** An empty variable counts as unset. */
export function deliveryOptionsOf(flags: DeliveryFlags): DeliveryOptions {
  const { smtpHost: host, smtpPort: port, smtpFrom: from, smtpUser: user, allowWebhooksTo = "" } = flags;
  const password = process.env[PASSWORD_VARIABLE];
  const allowedAddresses = allowWebhooksTo.split(/[\s,]+/).filter(Boolean);
  if (!host && !port && !from && !user && !password) return { allowedAddresses };
  const login = user && password ? { user, password } : undefined;
  if (host && from && (login || !(user || password)))
    return { allowedAddresses, smtp: { host, port: port ? Number(port) : undefined, from, login } };
  const needed = {
    "--smtp-host": host,
    "--smtp-from": from,
    ...((user || password) && { "--smtp-user": user, [PASSWORD_VARIABLE]: password }),
  };
  const missing = Object.entries(needed).flatMap(([name, value]) => (value ? [] : name));
  throw new FootfallError("usage", `Sending e-mail also needs ${new Intl.ListFormat("en-GB").format(missing)}.`);
}
