import type { Value } from "../../model/values.ts";
import { expose, HOME_PAGE_BANDIT, SHIPPING_TEST } from "./experiments.ts";
import { type Audience, PRODUCTS, type Product, SIDE_EVENTS } from "./market.ts";
import type { Shopper } from "./shopper.ts";

/** The chance of each step, before device, source and experiments scale it. */
const CHANCE = {
  firstView: 0.74,
  anotherView: 0.51,
  sideEvent: 0.2,
  cart: 0.125,
  checkout: 0.5,
  purchase: 0.68,
  signUpUnprompted: 0.19,
  upgrade: 0.15,
};

const PLUS_INTENT = 1.3;

/** One visit, starting at the shopper's clock: they land, browse, and perhaps buy. */
export function visit(shopper: Shopper, source: Audience, campaign?: string): void {
  const { random } = shopper;
  shopper.pickUpDevice();
  // Built afresh for each use, because copying a `Map` is several times slower.
  const newProperties = (): Map<string, Value> => {
    const properties = new Map<string, Value>()
      .set("device", shopper.device.kind.name)
      .set("source", source.name)
      .set("country", shopper.country.code);
    return campaign === undefined ? properties : properties.set("campaign", campaign);
  };
  // Shared by all the visit's events that have no properties of their own.
  const context = newProperties();

  shopper.track("visit", context);
  const appeal = expose(shopper, HOME_PAGE_BANDIT, context);
  if (shopper.isMember) signIn();
  const basket = browse(appeal * source.intent * (shopper.plan === "plus" ? PLUS_INTENT : 1));
  if (basket.length > 0) checkOut();
  if (random.chance(CHANCE.signUpUnprompted)) signIn();
  shopper.pause(60);

  function browse(intent: number): Product[] {
    const chosen: Product[] = [];
    for (let chance = CHANCE.firstView; random.chance(chance); chance = CHANCE.anotherView) {
      const product = random.pick(PRODUCTS);
      const properties = productProperties(product);
      shopper.pause(35);
      shopper.track("view", properties);
      if (shopper.wish === "wanted") {
        shopper.pause(15);
        shopper.track("wishlist_add", context);
        shopper.wish = "saved";
      }
      if (random.chance(CHANCE.sideEvent)) {
        shopper.pause(15);
        shopper.track(random.pick(SIDE_EVENTS).name, context);
      }
      if (random.chance(CHANCE.cart * intent)) {
        shopper.pause(25);
        shopper.track("cart", properties);
        chosen.push(product);
      }
    }
    return chosen;
  }

  function checkOut(): void {
    const ease = shopper.device.kind.intent;
    if (!random.chance(CHANCE.checkout * ease * expose(shopper, SHIPPING_TEST, context))) return;
    shopper.pause(70);
    shopper.track("checkout", newProperties().set("items", basket.length));
    if (!random.chance(CHANCE.purchase * ease)) return;
    signIn();
    shopper.pause(110);
    const revenue = basket.reduce((cents, product) => cents + product.priceCents, 0) / 100;
    const dearest = basket.reduce((a, b) => (b.priceCents > a.priceCents ? b : a));
    shopper.track("purchase", productProperties(dearest).set("items", basket.length).set("revenue", revenue));
    if (shopper.plan === "free" && random.chance(CHANCE.upgrade)) {
      shopper.pause(30);
      shopper.track("upgrade", context);
      shopper.choosePlan("plus");
    }
  }

  function signIn(): void {
    if (shopper.isSignedIn) return;
    shopper.pause(30);
    shopper.signIn(context);
  }

  function productProperties({ name, category, priceCents }: Product): Map<string, Value> {
    return newProperties()
      .set("product", name)
      .set("category", category)
      .set("price", priceCents / 100);
  }
}
