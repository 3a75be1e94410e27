import { passing } from "../expr/comparisons.ts";
import { ALWAYS, all, any, not } from "../expr/conditions.ts";
import type { Condition, Expression } from "../expr/plan.ts";

// The rules follow GA4's default channel group. `docs/analyse/sessions.md` lists them.

export const DIRECT = "direct";

/** Other subdomains are not the site: `accounts.google.com` is no search, and `aws.amazon.com` no shop. */
const USUAL_SUBDOMAINS = String.raw`((www|m|l|mobile|web|out|old|[a-z]{2})\.)?(search\.)?`;

/** A source is a site if it is the bare name, that name with any ending such as `.co.uk`, or one of the short forms. */
function sites(names: string, shortForms: string): string {
  const [own, short] = [names, shortForms].map((list) => list.replaceAll(".", String.raw`\.`).replaceAll(" ", "|"));
  return String.raw`^${USUAL_SUBDOMAINS}((${own})(\.(com?|org|net)\.[a-z]{2}|\.[a-z]{2,6})?|${short})$`;
}

const SEARCH = sites(
  "google bing yahoo duckduckgo baidu yandex ecosia qwant startpage naver seznam sogou kagi brave perplexity",
  "ya.ru com.google.android.googlequicksearchbox",
);
const SOCIAL = sites(
  "facebook instagram twitter linkedin pinterest reddit tiktok snapchat threads tumblr quora whatsapp telegram discord vk weibo mastodon bsky news.ycombinator",
  "fb ig x x.com t.co t.me lnkd.in com.linkedin.android com.reddit.frontpage",
);
const VIDEO = sites("youtube vimeo twitch dailymotion netflix bilibili", "youtu.be");
const SHOPPING = sites("amazon ebay etsy alibaba aliexpress walmart shopify shopping.google", "shop.app");
/** These would otherwise pass for search engines. */
const WEB_MAIL = String.raw`^(mail\.(google|yahoo|yandex)|outlook\.(live|office|office365))\.|^(gmail|com\.google\.android\.gm)$`;
const EMAIL = "^e[-_ ]?mail$";

/** Each is the session's own. `source` is always set. */
export interface Origin {
  readonly source: Expression;
  readonly medium: Expression;
  readonly campaign: Expression;
  readonly referrer: Expression;
}

export function channelOf({ source, medium, campaign, referrer }: Origin): Expression {
  const has = (of: Expression, pattern: string): Condition =>
    passing(of, { op: "matches", pattern: `(?i)${pattern}`, isBuiltIn: true });
  const isSet = (of: Expression): Condition => passing(of, { op: "set" });
  const [search, social, video] = [SEARCH, SOCIAL, VIDEO].map((pattern) => has(source, pattern));
  const shopping = any([has(source, SHOPPING), has(campaign, "(^|[^a-df-z])shop|shopping")]);
  const paid = has(medium, "cp|^(ppc|retargeting)$|^paid");
  const email = any([has(source, `${EMAIL}|${WEB_MAIL}`), has(medium, EMAIL)]);
  const rules: Record<string, Condition> = {
    Direct: all([has(source, `^${DIRECT}$`), not(isSet(medium))]),
    "Cross-network": has(campaign, "cross-network"),
    "Paid Shopping": all([shopping, paid]),
    "Paid Search": all([search, paid]),
    "Paid Social": all([social, paid]),
    "Paid Video": all([video, paid]),
    Display: has(medium, "^(display|banner|expandable|interstitial|cpm)$"),
    "Paid Other": paid,
    Email: email,
    "Organic Shopping": shopping,
    "Organic Social": any([social, has(medium, "^(social([- ](network|media))?|sm)$")]),
    "Organic Video": any([video, has(medium, "video")]),
    "Organic Search": any([search, has(medium, "^organic$")]),
    Referral: any([has(medium, "^(referral|app|link)$"), all([isSet(referrer), not(isSet(medium))])]),
    Affiliates: has(medium, "^affiliates?$"),
    Audio: has(medium, "^audio$"),
    SMS: any([has(source, "^sms$"), has(medium, "^sms$")]),
    "Mobile Push Notifications": any([has(source, "^firebase$"), has(medium, "push$|mobile|notification")]),
    Unassigned: ALWAYS,
  };
  return { type: "cases", cases: Object.entries(rules).map(([value, condition]) => ({ condition, value })) };
}
