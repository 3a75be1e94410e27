// Which properties are personal until a project says otherwise. `docs/operate/roles.md` lists these.
// The dashboard imports this file, so keep it light.

export const HOLDERS = ["event", "person", "record"] as const;

/** Whose property it is. */
export type Holder = (typeof HOLDERS)[number];

const WHO = `(${`user person customer client member visitor contact subscriber recipient sender buyer lead employee
  patient student profile owner author`.replace(/\s+/g, "|")})`;

/** A name goes by how it ends. So `billing_email` and `emailAddress` match, and `email_verified` does not. */
function endingIn(...endings: string[]): RegExp {
  return new RegExp(`(^| )(${endings.join("|")})( (hash|hashed|sha|md|raw|lower|normalized|primary|home|work))*$`);
}

const ABOUT_SOMEONE = endingIn(
  `${WHO}?e ?mails?( ?(address|id|to|from))?|mail|recipients?`,
  `(${WHO}|mobile|cell|tele|home|work)?phones?|(phone|mobile|cell|fax) ?(number|no)|tel|msisdn`,
  `(f|l|first|last|middle|given|family|sur|full|display|nick|legal|billing|shipping|traits|set|set once|${WHO}) ?name`,
  "address(es)?|addr|address ?line|street|zip|(zip|post|postal) ?code|latitude|longitude|lat|lng|lon",
  "ip|ip ?address|ipv|forwarded for|birth ?(day|date)|date of birth|dob",
  "ssn|social security number|passport( number)?|(national|tax) id|iban|card number|password|avatar",
  `(${WHO}|user pseudo|device|distinct|anonymous|anon|external|advertising|amplitude) ?(ids?|uuid|guid|key)`,
  "(session|window|message) ?id|uid|idfa|idfv|adid|gaid|android id|gclid|fbclid|msclkid|ttclid|fbp|fbc|fingerprint",
);

/** These count only as a whole name. */
const WHOLE_NAMES: Record<Holder, RegExp | undefined> = {
  event: new RegExp(`^(login|${WHO})$`),
  person: /^(name|login|id|uuid|mobile|handle)$/,
  // A record's `name` is a company's or a product's.
  record: undefined,
};

/** A whole address can have an e-mail in its query. `path` and `referrer_domain` have no query. */
const ADDRESSES = endingIn("url|href|referr?er|page location|query string|user agent");
/** An event's `name` may be a page's or a customer's. A mail server's `reason` for a bounce quotes the recipient. */
const EVENTS_TEXTS = /^(name|search|reason)$/;

/** `is_email` and `has_phone` hold a yes or a no. */
const FLAG = /^(is|has) /;

export function isPersonalByDefault(name: string, holder: Holder): boolean {
  const words = wordsOf(name);
  if (FLAG.test(words)) return false;
  return ABOUT_SOMEONE.test(words) || WHOLE_NAMES[holder]?.test(words) || isOnlySometimesPersonal(name, holder);
}

/** Whether most of its values say nothing of anyone, so that to test for one value is not to name a person. */
export function isOnlySometimesPersonal(name: string, holder: Holder): boolean {
  const words = wordsOf(name);
  return ADDRESSES.test(words) || (holder === "event" && EVENTS_TEXTS.test(words));
}

/** `$firstName`, `First Name` and `first_name_2` all give `first name`. */
function wordsOf(name: string): string {
  const spaced = name.replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ");
  return (spaced.toLowerCase().match(/\p{L}+/gu) ?? []).join(" ");
}
