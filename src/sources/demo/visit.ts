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

/** One visit from the shopper's present time: they land, browse, and perhaps buy. */
export function visit(shopper: Shopper, source: Audience, campaign?: string): void {
  new Visit(shopper, source, campaign).run();
}

class Visit {
  readonly #shopper: Shopper;
  readonly #source: Audience;
  readonly #campaign: string | undefined;
  /** Shared by all the visit's events that have no properties of their own. */
  readonly #context: ReadonlyMap<string, Value>;

  constructor(shopper: Shopper, source: Audience, campaign: string | undefined) {
    shopper.pickUpDevice();
    this.#shopper = shopper;
    this.#source = source;
    this.#campaign = campaign;
    this.#context = this.#properties();
  }

  run(): void {
    const shopper = this.#shopper;
    shopper.track("visit", this.#context);
    const appeal = expose(shopper, HOME_PAGE_BANDIT, this.#context);
    if (shopper.isMember) this.#signIn();
    const basket = this.#browse(appeal * this.#source.intent * (shopper.plan === "plus" ? PLUS_INTENT : 1));
    if (basket.length > 0) this.#checkOut(basket);
    if (shopper.random.chance(CHANCE.signUpUnprompted)) this.#signIn();
    shopper.pause(60);
  }

  #browse(intent: number): Product[] {
    const shopper = this.#shopper;
    const { random } = shopper;
    const basket: Product[] = [];
    for (let chance = CHANCE.firstView; random.chance(chance); chance = CHANCE.anotherView) {
      const product = random.pick(PRODUCTS);
      const properties = this.#productProperties(product);
      shopper.pause(35);
      shopper.track("view", properties);
      if (random.chance(CHANCE.sideEvent)) {
        shopper.pause(15);
        shopper.track(random.pick(SIDE_EVENTS).name, this.#context);
      }
      if (random.chance(CHANCE.cart * intent)) {
        shopper.pause(25);
        shopper.track("cart", properties);
        basket.push(product);
      }
    }
    return basket;
  }

  #checkOut(basket: readonly Product[]): void {
    const shopper = this.#shopper;
    const { random } = shopper;
    const ease = shopper.device.kind.intent;
    if (!random.chance(CHANCE.checkout * ease * expose(shopper, SHIPPING_TEST, this.#context))) return;
    shopper.pause(70);
    shopper.track("checkout", this.#properties().set("items", basket.length));
    if (!random.chance(CHANCE.purchase * ease)) return;
    this.#signIn();
    shopper.pause(110);
    const revenue = basket.reduce((cents, product) => cents + product.priceCents, 0) / 100;
    const dearest = basket.reduce((a, b) => (b.priceCents > a.priceCents ? b : a));
    shopper.track("purchase", this.#productProperties(dearest).set("items", basket.length).set("revenue", revenue));
    if (shopper.plan === "free" && random.chance(CHANCE.upgrade)) {
      shopper.pause(30);
      shopper.track("upgrade", this.#context);
      shopper.choosePlan("plus");
    }
  }

  #signIn(): void {
    if (this.#shopper.isSignedIn) return;
    this.#shopper.pause(30);
    this.#shopper.signIn(this.#context);
  }

  #productProperties({ name, category, priceCents }: Product): Map<string, Value> {
    return this.#properties()
      .set("product", name)
      .set("category", category)
      .set("price", priceCents / 100);
  }

  /** Built afresh, because copying a `Map` is several times slower. */
  #properties(): Map<string, Value> {
    const properties = new Map<string, Value>()
      .set("device", this.#shopper.device.kind.name)
      .set("source", this.#source.name)
      .set("country", this.#shopper.country.code);
    return this.#campaign === undefined ? properties : properties.set("campaign", this.#campaign);
  }
}
