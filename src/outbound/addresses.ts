import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";

// Which IP addresses a webhook may reach. Nothing here opens a socket.

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const LOOPBACK = ["127.0.0.0/8", "::1"];
/** All other IPv6 addresses are special, though the library has no name for some, such as `::7f00:1`. */
const GLOBAL_IPV6 = "2000::/3";
/** A network without IPv4 reaches an IPv4 host by this prefix and the host's address. */
const NAT64 = "64:ff9b::/96";
/** It looks public, but every machine on Azure finds its own host there. */
const AZURE_HOST = "168.63.129.16";

/** Whether it is an IP address, a range such as `10.0.0.0/8`, or `loopback`. */
export function isRange(text: string): boolean {
  // The library alone would read "10" as an address.
  return text === "loopback" || (isIP(text.split("/")[0]) > 0 && ipaddr.isValidCIDR(withPrefix(text)));
}

export function isLoopback(text: string): boolean {
  return isIP(text) > 0 && isIn(ipaddr.process(text), LOOPBACK);
}

/** True of a public address outside the machine's own networks, and of any that the operator allows. */
export function mayConnect(text: string, allowed: readonly string[], ownNetworks = interfaceNetworks()): boolean {
  if (!isIP(text) || !ipaddr.isValid(text)) return false;
  const given = ipaddr.process(text);
  if (
    isIn(
      given,
      allowed.flatMap((range) => (range === "loopback" ? LOOPBACK : range)),
    )
  )
    return true;
  const address = isIn(given, [NAT64]) ? ipaddr.fromByteArray(given.toByteArray().slice(12)) : given;
  const isPublic = address.range() === "unicast" && (address.kind() === "ipv4" || isIn(address, [GLOBAL_IPV6]));
  return isPublic && !isIn(address, [AZURE_HOST, ...ownNetworks]);
}

/** Read on each use, since a machine's addresses can change. */
function interfaceNetworks(): string[] {
  return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ cidr, address }) => cidr ?? address));
}

function isIn(address: Address, ranges: readonly string[]): boolean {
  return ranges.some((range) => {
    const [network, bits] = ipaddr.parseCIDR(withPrefix(range));
    return network.kind() === address.kind() && address.match(network, bits);
  });
}

function withPrefix(range: string): string {
  return range.includes("/") ? range : `${range}/${isIP(range) === 4 ? 32 : 128}`;
}
