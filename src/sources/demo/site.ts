import { PRODUCTS } from "./market.ts";
import { byRank, shares, type Weighted } from "./random.ts";

export interface Page {
  readonly path: string;
  readonly url: string;
}

export interface Software extends Weighted {
  readonly browser: string;
  readonly os: string;
}

/** How a visit came to the site. A direct one has no referrer and no tags. */
export interface Link extends Weighted {
  /** The referrer's host. */
  readonly host?: string;
  readonly tags?: readonly [source: string, medium: string, campaign: string];
  readonly landsOn: readonly (Page & Weighted)[];
}

function page(path: string): Page {
  return { path, url: `https://shop.example${path}` };
}

const pages = (...paths: string[]): readonly (Page & Weighted)[] => byRank(paths.map(page));

export const PRODUCT_PAGES = new Map(
  PRODUCTS.map(({ name }) => [name, page(`/products/${name.replace("'", "").replaceAll(" ", "-")}`)]),
);
export const CATEGORY_PAGES = new Map(PRODUCTS.map(({ category }) => [category, page(`/shop/${category}`)]));
export const CART_PAGE = page("/cart");
const CHECKOUT_PAGE = page("/checkout");
const THANKS_PAGE = page("/thank-you");
export const PAGES_AFTER_PRODUCT = [CART_PAGE, CHECKOUT_PAGE, THANKS_PAGE];

/** The pages that these events happen on. */
export const EVENT_PAGES = new Map([
  ["signup", page("/signup")],
  ["login", page("/login")],
  ["checkout", CHECKOUT_PAGE],
  ["purchase", THANKS_PAGE],
  ["invite", page("/business/team")],
  ["order", page("/business/orders")],
  ["payment", page("/business/invoices")],
]);

/** Where people look before they leave. */
export const LAST_PAGES = pages("/sale", "/", "/shipping", "/new", "/returns", "/blog", "/about", "/contact");

const FRONT = pages("/", "/sale", "/new");
const ARTICLES = pages("/blog/better-coffee-at-home", "/blog/gift-guide", "/blog/first-camping-trip", "/");
const OFFERS = pages("/sale", "/shop/kitchen", "/products/earbuds", "/shop/outdoors");
const FOUND = pages(
  ...["/", "/blog/better-coffee-at-home", "/shop/kitchen", "/products/mug", "/shop/clothing", "/blog/gift-guide"],
  ...["/products/t-shirt", "/shop/electronics", "/blog/first-camping-trip", "/products/espresso-machine"],
);

/** By the visit's `source`. An e-mail's link is made from its campaign. */
export const LINKS: Readonly<Record<string, readonly Link[]>> = {
  direct: [{ weight: 1, landsOn: FRONT }],
  search: shares([
    { weight: 82, host: "www.google.com", landsOn: FOUND },
    { weight: 9, host: "www.bing.com", landsOn: FOUND },
    { weight: 7, host: "duckduckgo.com", landsOn: FOUND },
    { weight: 2, host: "www.ecosia.org", landsOn: FOUND },
  ]),
  social: byRank([
    { host: "l.instagram.com", landsOn: FRONT },
    { host: "www.facebook.com", landsOn: ARTICLES },
    { host: "www.pinterest.com", landsOn: FOUND },
    { host: "www.reddit.com", landsOn: ARTICLES },
    { host: "www.youtube.com", landsOn: OFFERS },
    { host: "t.co", landsOn: ARTICLES },
  ]),
  ads: byRank<Omit<Link, "weight">>([
    { host: "www.google.com", tags: ["google", "cpc", "bestsellers"], landsOn: OFFERS },
    { host: "www.facebook.com", tags: ["facebook", "paid_social", "lookalikes"], landsOn: OFFERS },
    { host: "www.google.com", tags: ["google", "cpc", "brand"], landsOn: FRONT },
    { host: "l.instagram.com", tags: ["instagram", "paid_social", "retargeting"], landsOn: OFFERS },
    { host: "www.bing.com", tags: ["bing", "cpc", "bestsellers"], landsOn: OFFERS },
  ]),
  referral: byRank([
    { host: "home-reviews.example", landsOn: FOUND },
    { host: "daily-deals.example", landsOn: OFFERS },
    { host: "coffee-forum.example", landsOn: ARTICLES },
    { host: "trail-notes.example", landsOn: ARTICLES },
  ]),
};

export function emailLink(campaign: string): Link {
  return { weight: 1, tags: ["newsletter", "email", campaign], landsOn: OFFERS };
}

/** By the kind of device. */
export const SOFTWARE: Readonly<Record<string, readonly Software[]>> = {
  mobile: shares([
    { weight: 44, browser: "Safari", os: "iOS" },
    { weight: 40, browser: "Chrome", os: "Android" },
    { weight: 8, browser: "Chrome", os: "iOS" },
    { weight: 6, browser: "Samsung Internet", os: "Android" },
    { weight: 2, browser: "Firefox", os: "Android" },
  ]),
  desktop: shares([
    { weight: 42, browser: "Chrome", os: "Windows" },
    { weight: 16, browser: "Chrome", os: "macOS" },
    { weight: 15, browser: "Safari", os: "macOS" },
    { weight: 14, browser: "Edge", os: "Windows" },
    { weight: 6, browser: "Firefox", os: "Windows" },
    { weight: 3, browser: "Firefox", os: "Linux" },
    { weight: 2, browser: "Opera", os: "Windows" },
    { weight: 2, browser: "Chrome", os: "ChromeOS" },
  ]),
  tablet: shares([
    { weight: 60, browser: "Safari", os: "iOS" },
    { weight: 32, browser: "Chrome", os: "Android" },
    { weight: 8, browser: "Samsung Internet", os: "Android" },
  ]),
};
