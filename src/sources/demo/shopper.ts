import { SECOND_MS } from "../../model/duration.ts";
import type { Fact } from "../../model/facts.ts";
import type { Id } from "../../model/ids.ts";
import type { Value } from "../../model/values.ts";
import { type Audience, COUNTRIES, type Country, DEVICE_KINDS } from "./market.ts";
import type { Random } from "./random.ts";
import type { Span } from "./visit-times.ts";

export type Properties = ReadonlyMap<string, Value>;

export interface Device {
  readonly anonymousId: string;
  readonly kind: Audience;
}

const SECOND_DEVICE_SHARE = 0.55;
const SHARED_DEVICE_SHARE = 0.04;
const SUBSCRIBER_SHARE = 0.42;

/** One person: their devices, account and clock, and the facts that they have left so far. */
export class Shopper {
  readonly random: Random;
  readonly span: Span;
  readonly country: Country;
  readonly firstDevice: Device;
  readonly facts: Fact[] = [];
  /** The factor that each experiment this person is in has on their behaviour, by the experiment's name. */
  readonly effects = new Map<string, number>();
  /** The time of their latest step. It only goes forward, so their visits never overlap. */
  clock: number;
  device: Device;
  plan: "free" | "plus" | null = null;
  subscribedAt: number | null = null;
  /** `wanted` until they have put the next product that they view on their wish list. */
  wish: "wanted" | "saved" | null = null;

  readonly #userId: string;
  readonly #housemateDevice: Device | null;
  readonly #signedInOn: Device[] = [];
  #secondDevice: Device | null = null;

  /** `housemateDevice` is somebody else's, which this person may borrow. */
  constructor(random: Random, span: Span, serial: number, housemateDevice: Device | null) {
    this.random = random;
    this.span = span;
    this.country = random.pick(COUNTRIES);
    this.firstDevice = this.#newDevice();
    this.device = this.firstDevice;
    this.clock = span.start;
    this.#userId = `u${100_001 + serial}`;
    this.#housemateDevice = housemateDevice;
  }

  get isMember(): boolean {
    return this.plan !== null;
  }

  get isSignedIn(): boolean {
    return this.#signedInOn.includes(this.device);
  }

  waitUntil(time: number): void {
    this.clock = Math.max(this.clock, time);
  }

  pause(medianSeconds: number): void {
    this.clock += Math.ceil(this.random.logNormal(medianSeconds * SECOND_MS, 0.8));
  }

  /** Only members change devices: nothing could tell that anyone else's two devices are one person's. */
  pickUpDevice(): void {
    this.device = this.firstDevice;
    if (!this.isMember || !this.random.chance(SECOND_DEVICE_SHARE)) return;
    this.#secondDevice ??=
      (this.random.chance(SHARED_DEVICE_SHARE) ? this.#housemateDevice : null) ?? this.#newDevice();
    this.device = this.#secondDevice;
  }

  /** An event on the device in hand, now. */
  track(name: string, properties: Properties): void {
    if (this.isSignedIn) this.trackAccount(name, this.clock, properties);
    else this.#event(name, this.clock, null, this.device.anonymousId, properties);
  }

  /** An event that the shop's own servers report. */
  trackAccount(name: string, time: number, properties: Properties): void {
    this.#event(name, time, this.#userId, null, properties);
  }

  /** Signs up first if need be. The event carries both ids, which links the device to the account. */
  signIn(properties: Properties): void {
    this.#signedInOn.push(this.device);
    this.#event(this.isMember ? "login" : "signup", this.clock, this.#userId, this.device.anonymousId, properties);
    if (this.isMember) return;
    this.choosePlan("free");
    if (this.random.chance(SUBSCRIBER_SHARE)) this.subscribedAt = this.clock;
  }

  choosePlan(plan: "free" | "plus"): void {
    this.plan = plan;
    this.#profile(
      { kind: "user", text: this.#userId },
      new Map<string, Value>().set("plan", plan).set("country", this.country.code),
    );
  }

  recordCountry(): void {
    this.#profile({ kind: "anonymous", text: this.device.anonymousId }, new Map([["country", this.country.code]]));
  }

  #newDevice(): Device {
    return { anonymousId: this.random.uuid(), kind: this.random.pick(DEVICE_KINDS) };
  }

  #event(name: string, time: number, userId: string | null, anonymousId: string | null, properties: Properties): void {
    if (time > this.span.end) return;
    this.facts.push({ type: "event", name, time, userId, anonymousId, eventId: null, properties });
  }

  #profile(owner: Id, properties: Properties): void {
    if (this.clock <= this.span.end) this.facts.push({ type: "profile", owner, time: this.clock, properties });
  }
}
