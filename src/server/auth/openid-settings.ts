import { FootfallError } from "../../model/errors.ts";
import { quoted } from "../../model/text.ts";

export interface OpenIdSettings {
  readonly issuer: URL;
  readonly clientId: string;
  readonly clientSecret: string;
  /** In lower case. */
  readonly domains: readonly string[];
}

export function parseIssuer(text: string): URL {
  const url = parseBareUrl(text, "The OpenID issuer", "https://accounts.google.com");
  if (url.protocol === "https:" || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) return url;
  throw new FootfallError("bad_option", "The OpenID issuer needs https://, unless it is on this machine.");
}

export function parseDomains(list: string): string[] {
  const domains = list
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const bad = domains.length === 0 ? list : domains.find((one) => !/^[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*$/u.test(one));
  if (bad === undefined) return domains;
  throw new FootfallError("bad_option", `${quoted(bad)} is not a domain. Name each one in full, such as example.com.`);
}

/** Where people open the dashboard, with no slash at the end. */
export function parsePublicUrl(text: string): string {
  const { origin, pathname } = parseBareUrl(text, "The public URL", "https://footfall.example.com");
  return origin + pathname.replace(/\/+$/, "");
}

function parseBareUrl(text: string, what: string, example: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url;
  throw new FootfallError("bad_option", `${what} must be an address such as ${example}, with no user, "?" or "#".`);
}
