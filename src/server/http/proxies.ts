import { isIP } from "node:net";
import proxyAddr from "@fastify/proxy-addr";
import type { FastifyRequest } from "fastify";
import { FootfallError } from "../../model/errors.ts";
import { quoted } from "../../model/text.ts";

const PROXY_HEADERS = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"];
/** Some proxies write a port after the address, and a socket that listens on IPv6 puts a prefix before an IPv4 one. */
const WRAPPED_ADDRESS = /^(?:::ffff:)?(\d+(?:\.\d+){3})(?::\d+)?$|^\[(.+)](?::\d+)?$/i;
const isPrivate = proxyAddr.compile(["loopback", "linklocal", "uniquelocal"]);

export type IsTrusted = (address: string, hop: number) => boolean;

/** Each of `proxies` is an address, a range such as `10.0.0.0/8`, or `loopback`. */
export function trusting(proxies: readonly string[]): IsTrusted {
  for (const proxy of proxies) {
    try {
      // The library would read a number of hops, such as 1, as the address 0.0.0.1.
      if (proxy !== "loopback" && !isIP(proxy.split("/")[0])) throw new TypeError("No address.");
      proxyAddr.compile(proxy);
    } catch (cause) {
      const message = `Cannot trust the proxy ${quoted(proxy)}. Give an IP address, a range such as 10.0.0.0/8, or loopback.`;
      throw new FootfallError("bad_option", message, { cause });
    }
  }
  return proxyAddr.compile([...proxies]);
}

export function hasProxyHeader({ headers }: FastifyRequest): boolean {
  return PROXY_HEADERS.some((name) => name in headers);
}

/** The address that a trusted proxy passes on, or else the connection's. */
export function addressOf({ ip, socket }: FastifyRequest): string {
  return bare(ip) ?? socket.remoteAddress ?? "";
}

/** The same, but `undefined` where it would be a proxy's own. */
export function clientAddressOf(request: FastifyRequest, isTrusted: IsTrusted): string | undefined {
  const { ip, ips = [] } = request;
  const address = bare(ip);
  const isBehindStranger = ips.length < 2 && hasProxyHeader(request);
  return address === undefined || isBehindStranger || isTrusted(address, 0) ? undefined : address;
}

/**
 * The same for a limit, which no header may get a client out of. It is `undefined` for a connection from a private
 * address, as that may be a proxy that nobody named, with every client behind it.
 */
export function unsharedAddressOf(request: FastifyRequest, isTrusted: IsTrusted): string | undefined {
  const address = addressOf(request);
  const isPassedOn = (request.ips?.length ?? 0) > 1;
  return isTrusted(address, 0) || (!isPassedOn && isPrivate(address, 0)) ? undefined : address;
}

function bare(given = ""): string | undefined {
  const [, v4, v6] = WRAPPED_ADDRESS.exec(given) ?? [];
  const address = v4 ?? v6 ?? given;
  return isIP(address) ? address : undefined;
}
