import { byRank, shares, type Weighted } from "./random.ts";

export interface Country extends Weighted {
  readonly code: string;
  readonly utcOffsetHours: number;
}

/** A kind of device or a source of traffic. `intent` scales the chance of going on down the funnel. */
export interface Audience extends Weighted {
  readonly name: string;
  readonly intent: number;
}

export interface Product extends Weighted {
  readonly name: string;
  readonly category: string;
  readonly priceCents: number;
}

export const COUNTRIES: readonly Country[] = byRank(
  Object.entries({ US: -6, GB: 0, DE: 1, CA: -5, FR: 1, NL: 1, ES: 1, BR: -3, SE: 1, IN: 5.5, AU: 10, JP: 9 }).map(
    ([code, utcOffsetHours]) => ({ code, utcOffsetHours }),
  ),
);

export const DEVICE_KINDS: readonly Audience[] = shares([
  { name: "mobile", weight: 56, intent: 0.85 },
  { name: "desktop", weight: 36, intent: 1.2 },
  { name: "tablet", weight: 8, intent: 1 },
]);

const SOURCES = {
  search: { name: "search", intent: 1 },
  social: { name: "social", intent: 0.6 },
  ads: { name: "ads", intent: 0.8 },
  direct: { name: "direct", intent: 1.15 },
  referral: { name: "referral", intent: 1.25 },
};

export const FIRST_VISIT_SOURCES = byRank([
  SOURCES.search,
  SOURCES.social,
  SOURCES.ads,
  SOURCES.direct,
  SOURCES.referral,
]);
export const RETURN_SOURCES = byRank([SOURCES.direct, SOURCES.search, SOURCES.social, SOURCES.ads]);
export const EMAIL_SOURCE: Audience = { name: "email", weight: 1, intent: 1.4 };
/** The visit of somebody who comes back for what is on their wish list. */
export const WISH_SOURCE: Audience = { ...SOURCES.direct, weight: 1, intent: 7 };

/** Those who leave at once come more from social sites and on phones than shoppers do. */
export const BOUNCE_SOURCES = shares([
  { name: "search", weight: 31 },
  { name: "social", weight: 30 },
  { name: "direct", weight: 19 },
  { name: "ads", weight: 16 },
  { name: "referral", weight: 4 },
]);
export const BOUNCE_DEVICE_KINDS = shares([
  { name: "mobile", weight: 67 },
  { name: "desktop", weight: 26 },
  { name: "tablet", weight: 7 },
]);

/** Prices in whole units, best sellers first. */
const PRICES: Record<string, Record<string, number>> = {
  kitchen: { mug: 12, "chef's knife": 69, kettle: 45, "cast-iron pan": 39, grinder: 89, "espresso machine": 349 },
  clothing: { "t-shirt": 19, socks: 9, hoodie: 55, jeans: 79, "rain jacket": 129, "wool coat": 219 },
  electronics: { earbuds: 59, charger: 25, speaker: 99, keyboard: 85, headphones: 179, monitor: 299 },
  home: { candle: 15, cushion: 24, "desk lamp": 49, blanket: 65, rug: 159, armchair: 429 },
  outdoors: { "water bottle": 22, backpack: 89, headlamp: 29, hammock: 59, "sleeping bag": 139, tent: 259 },
  stationery: { notebook: 8, pencils: 6, planner: 21, "fountain pen": 42, sketchbook: 14, "desk mat": 32 },
  fitness: { "yoga mat": 35, "jump rope": 13, kettlebell: 48, "foam roller": 27, trainers: 109, bench: 189 },
  garden: { seeds: 5, planter: 18, gloves: 11, shears: 31, "watering can": 26, "raised bed": 119 },
};

export const PRODUCTS: readonly Product[] = byRank(
  Object.entries(PRICES)
    .flatMap(([category, prices]) =>
      Object.entries(prices).map(([name, price], place) => ({ name, category, priceCents: price * 100 - 1, place })),
    )
    .sort((a, b) => a.place - b.place),
);

/** What people do besides buying, most common first. */
export const SIDE_EVENTS = byRank(
  [
    ...["search", "filter", "sort", "zoom_image", "read_reviews", "wishlist_add", "size_guide", "compare"],
    ...["play_video", "share", "check_stock", "shipping_info", "help_open", "coupon_try", "wishlist_remove"],
    ...["store_locator", "chat_start", "price_alert", "gift_guide", "change_currency", "ask_question"],
    ...["returns_policy", "app_banner_click", "change_language", "survey_answer", "report_problem"],
  ].map((name) => ({ name })),
);
