/** Regions that have a code in Unicode's list, and are no country. */
const NOT_COUNTRIES = new Set(["EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"]);
/** Names in common use that Unicode's list lacks. */
const OTHER_NAMES = {
  ...{ USA: "US", "United States of America": "US", "Great Britain": "GB", "The Netherlands": "NL" },
  ...{ Turkey: "TR", "Czech Republic": "CZ", "Russian Federation": "RU", "Republic of Korea": "KR" },
  ...{ "Viet Nam": "VN", "Ivory Coast": "CI", Macau: "MO", "China mainland": "CN" },
};
const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

let codes: ReadonlyMap<string, string> | undefined;

/** The ISO 3166 code of a country that is given by that code or by its English name. */
export function countryCode(country: unknown): string | undefined {
  if (typeof country !== "string") return undefined;
  codes ??= codesByName();
  return codes.get(country.toLowerCase());
}

function codesByName(): Map<string, string> {
  const lists = (["long", "short"] as const).map(
    (style) => new Intl.DisplayNames("en", { type: "region", style, fallback: "none" }),
  );
  const found = Object.entries(OTHER_NAMES);
  for (const code of LETTERS.flatMap((first) => LETTERS.map((second) => first + second))) {
    const names = lists.flatMap((list) => list.of(code) ?? []);
    // A retired code, such as DD, has the name of the country that took its place.
    if (names.length === 0 || NOT_COUNTRIES.has(code) || new Intl.Locale(`und-${code}`).region !== code) continue;
    for (const name of [code, ...names, names[0].replace("&", "and")]) found.push([name, code]);
  }
  return new Map(found.map(([name, code]) => [name.toLowerCase(), code]));
}
