// Which properties are personal until a project says otherwise. `docs/operate/roles.md` lists these.
// The dashboard imports this file, so keep it light.

/** Whose property it is. */
export type Holder = "event" | "person" | "record";

const WHO =
  "user|person|customer|client|member|visitor|contact|subscriber|recipient|sender|buyer|lead|employee|patient|student|profile|owner|author";

/** How a name ends, in words. So `billing_email` and `emailAddress` match, and `email_verified` does not. */
const ENDINGS = [
  "e ?mails?|mail|recipients?|phones?|telephone|tel|mobile (number|no)|(phone|cell|fax) ?(number|no)|msisdn",
  `(first|last|middle|given|family|sur|full|display|nick|user|legal|maiden|billing|shipping|${WHO}) ?name`,
  "address(es)?|addr|street|address ?line|zip ?code|zip|post(al)? ?code|latitude|longitude|lat|lng|lon",
  "ip|ip ?address|ipv|forwarded for|birth ?day|birth ?date|date of birth|dob",
  "ssn|social security number|passport( number)?|(national|tax) id|iban|card number|password|avatar",
  `(${WHO}|user pseudo|device|distinct|anonymous|anon|external|advertising|session|window|amplitude) ?(ids?|uuid|guid|key)`,
  "uid|idfa|idfv|adid|gaid|android id|gclid|fbclid|msclkid|ttclid|fbp|fbc|fingerprint|user agent",
  // A whole address can carry an e-mail or a token in its query. `path` and `referrer_domain` have none.
  "url|href|referr?er|page location|query string",
];

/** Such as `email_hash` and `phone_2`. */
const QUALIFIERS = "( (hash|hashed|sha|md|raw|lower|normalized|primary|home|work))*";
const PERSONAL = new RegExp(`(^| )(${ENDINGS.join("|")})${QUALIFIERS}$`);
/** `is_email` and `has_phone` hold a yes or a no. */
const FLAG = /^(is|has) /;

/** These count only as a whole name. A record's `name` is a company's or a product's. */
const WHOLE_NAMES: Record<Holder, RegExp | undefined> = {
  event: new RegExp(`^(name|login|search|${WHO})$`),
  person: /^(name|login|id|uuid|mobile|handle)$/,
  record: undefined,
};

export function isPersonalByDefault(name: string, holder: Holder): boolean {
  const words = wordsOf(name);
  if (FLAG.test(words)) return false;
  const own = holder === "person" ? wordsOf(name.slice(name.lastIndexOf(".") + 1)) : words;
  return PERSONAL.test(words) || (WHOLE_NAMES[holder]?.test(own) ?? false);
}

/** `$firstName`, `First Name` and `first_name_2` all give `first name`. */
function wordsOf(name: string): string {
  const spaced = name.replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ");
  return (spaced.toLowerCase().match(/\p{L}+/gu) ?? []).join(" ");
}
