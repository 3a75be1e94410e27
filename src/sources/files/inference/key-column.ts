import { bareUnitName } from "../../../model/unit-names.ts";
import type { ImportOptions } from "../job/options.ts";
import { plainName } from "../job/spellings.ts";

/** Such as a company's, whatever the product calls one. */
const GROUP_KINDS = "account company organization organisation org workspace team tenant".split(" ");
const GROUP_KEYS = GROUP_KINDS.map((kind) => `${kind}id`);

/** Whether a property's name says that it holds such a group. */
export function isGroupName(property: string): boolean {
  return ["group", ...GROUP_KINDS].includes(plainName(bareUnitName(property)));
}

/** Whether a column may be the key of a table of records, before its roles are known. */
export function mayBeKey(name: string, { records, key }: ImportOptions): boolean {
  if (records === undefined) return false;
  return (key === undefined ? keyNames(records).flat() : [plainName(key)]).includes(plainName(name));
}

/**
 * The names that the key's column may have in a table of this unit's records, in ranks as `KNOWN_NAMES` has them.
 * For `company_id`, a column `id` comes before `company`, which may hold the name.
 */
export function keyNames(unit: string): string[][] {
  const kind = plainName(bareUnitName(unit));
  return [
    [plainName(unit)],
    [`${kind}id`, `${kind}key`],
    ["id", "key"],
    kind === "group" ? GROUP_KEYS : [],
    ["sku", "uuid", "groupid", "groupkey", "distinctid"],
    [kind],
  ];
}
