import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { isIPv6 } from "node:net";
import proxyAddr from "@fastify/proxy-addr";
import { Reader, type Response } from "mmdb-lib";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { isRecord } from "../../model/values.ts";
import { countryCode } from "../../sources/calls/countries.ts";

const BUNDLED_FILE = "@ip-location-db/geo-whois-asn-country-mmdb/geo-whois-asn-country.mmdb";

/** The last is the range that carriers share among their customers. */
const isPrivate = proxyAddr.compile(["loopback", "linklocal", "uniquelocal", "100.64.0.0/10"]);

/** Finds an IP address's country in a MaxMind DB file, which it holds in memory. The bundled one takes 8 MB. */
export class CountryFile {
  #reader: Reader<Response> | undefined;

  /** An operator's own file is read at once, so that a bad one stops the server from starting. */
  constructor(path?: string) {
    if (path !== undefined) this.#reader = open(path);
  }

  countryOf(address: string): string | undefined {
    if (isPrivate(address, 0)) return undefined;
    this.#reader ??= open(createRequire(import.meta.url).resolve(BUNDLED_FILE));
    // The reader would take the first 32 bits for an IPv4 address.
    if (this.#reader.metadata.ipVersion === 4 && isIPv6(address)) return undefined;
    const record: unknown = this.#reader.get(address);
    if (!isRecord(record)) return undefined;
    // MaxMind's and DB-IP's files nest the code.
    return countryCode(isRecord(record.country) ? record.country.iso_code : (record.country_code ?? record.country));
  }
}

function open(path: string): Reader<Response> {
  let bytes: Buffer | undefined;
  try {
    bytes = readFileSync(path);
    return new Reader(bytes);
  } catch (cause) {
    const why = bytes ? "it is not a MaxMind DB (.mmdb) file" : messageOf(cause);
    throw new FootfallError("bad_option", `Cannot read countries from ${path}: ${why}.`, { cause });
  }
}
