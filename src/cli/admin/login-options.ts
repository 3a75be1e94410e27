import { Option } from "commander";
import { type OpenIdSettings, parseDomains, parseIssuer, parsePublicUrl } from "../../server/auth/openid-settings.ts";
import { usageError } from "../command.ts";

/** Not an option, since other users of the machine can read a command line. */
const SECRET_VARIABLE = "FOOTFALL_OIDC_CLIENT_SECRET";

interface LoginFlags {
  readonly publicUrl?: string;
  readonly oidcIssuer?: string;
  readonly oidcClientId?: string;
  readonly oidcDomains?: string;
}

export function loginOptions(): Option[] {
  return [
    new Option("--public-url <url>", "where people open the dashboard, for the links that the server makes").env(
      "FOOTFALL_PUBLIC_URL",
    ),
    new Option("--oidc-issuer <url>", "let people log in through this OpenID Connect provider").env(
      "FOOTFALL_OIDC_ISSUER",
    ),
    new Option(
      "--oidc-client-id <id>",
      `Footfall's id at the provider; the secret is read from ${SECRET_VARIABLE}`,
    ).env("FOOTFALL_OIDC_CLIENT_ID"),
    new Option(
      "--oidc-domains <domains>",
      "the e-mail domains that may log in through the provider, with commas between",
    ).env("FOOTFALL_OIDC_DOMAINS"),
  ];
}

/** An empty variable counts as unset. */
export function loginSettingsOf(flags: LoginFlags): { publicUrl?: string; openId?: OpenIdSettings } {
  const { oidcIssuer: issuer, oidcClientId: clientId, oidcDomains: domains } = flags;
  const publicUrl = flags.publicUrl ? parsePublicUrl(flags.publicUrl) : undefined;
  if (!issuer && !clientId && !domains) return { publicUrl };
  const clientSecret = process.env[SECRET_VARIABLE];
  if (issuer && clientId && clientSecret && domains && publicUrl)
    return {
      publicUrl,
      openId: { issuer: parseIssuer(issuer), clientId, clientSecret, domains: parseDomains(domains) },
    };
  const needed = {
    "--oidc-issuer": issuer,
    "--oidc-client-id": clientId,
    [SECRET_VARIABLE]: clientSecret,
    "--oidc-domains": domains,
    "--public-url": publicUrl,
  };
  const missing = Object.entries(needed).flatMap(([name, value]) => (value ? [] : name));
  throw usageError(`OpenID Connect also needs ${new Intl.ListFormat("en-GB").format(missing)}.`);
}
