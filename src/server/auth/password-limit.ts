import { normalizeIP } from "@fastify/rate-limit";
import pLimit from "p-limit";
import { digest } from "../../library/team/secrets.ts";
import { MINUTE_MS, SECOND_MS } from "../../model/duration.ts";
import { counted } from "../../model/text.ts";
import { HttpError } from "../http/errors.ts";

const WINDOW_MS = 15 * MINUTE_MS;
const MAX_FOR_ACCOUNT = 10;
const MAX_FOR_DEVICE = 10;
/** Higher, since an office shares one address. */
const MAX_FOR_ADDRESS = 50;
/** How many guesses from unknown browsers may wait for their hash. */
const MAX_WAITING = 20;
/** How many of one account's guesses may go ahead of those at once. */
const MAX_AHEAD = 2;

/** Where a password comes from, and whose it is said to be. */
export interface Guess {
  /** It need not have an account. It is counted all the same, so that the limit does not tell who has one. */
  readonly email: string;
  /** Set for a browser that has logged in to that account before. */
  readonly device?: string;
  /** Unset where it may be a proxy's, which many clients share. */
  readonly address?: string;
}

interface Counter {
  readonly key: string;
  readonly max: number;
}

/**
 * Limits wrong passwords. A known browser has a count of its own and does not queue behind strangers, so nothing that
 * they do keeps it out. Any other guess counts against the account and the client's address.
 */
export class PasswordLimit {
  /** Oldest first. None is dropped early: each costs a hash, so the speed of hashing bounds how many there are. */
  readonly #windows = new Map<string, { failures: number; readonly endsAt: number }>();
  /** One at a time, so that any other hash waits for at most one of these. */
  readonly #strangers = pLimit(1);
  /** The e-mail address of each known browser's guess that is being checked. */
  readonly #ahead: string[] = [];

  /** Resolves to what `check` finds. Past a limit it throws, and `check` is not called. */
  async check<Found>(guess: Guess, check: () => Promise<Found | undefined>): Promise<Found | undefined> {
    const { email, device, address } = guess;
    this.#dropEnded();
    const own = { key: `device ${device}`, max: MAX_FOR_DEVICE };
    const hasRoom = this.#ahead.filter((one) => one === email).length < MAX_AHEAD;
    if (device !== undefined && hasRoom && this.#waitMs(own) === 0) {
      this.#ahead.push(email);
      return this.#count([own], check).finally(() => this.#ahead.splice(this.#ahead.indexOf(email), 1));
    }

    const counters = [{ key: `account ${digest(email)}`, max: MAX_FOR_ACCOUNT }];
    if (address !== undefined) counters.push({ key: `address ${normalizeIP(address)}`, max: MAX_FOR_ADDRESS });
    const waitMs = Math.max(...counters.map((counter) => this.#waitMs(counter)));
    if (waitMs > 0) throw tooMany(waitMs);
    if (this.#strangers.pendingCount >= MAX_WAITING)
      throw new HttpError(503, "busy", "Too many passwords are being checked. Try again in a moment.");
    return this.#count(counters, () => this.#strangers(check));
  }

  /** A guess is wrong until it is found right, or those sent together would all pass while the first is hashed. */
  async #count<Found>(counters: Counter[], check: () => Promise<Found | undefined>): Promise<Found | undefined> {
    const windows = counters.map(({ key }) => {
      const window = this.#windows.get(key) ?? { failures: 0, endsAt: Date.now() + WINDOW_MS };
      this.#windows.set(key, window);
      window.failures++;
      return { key, window };
    });
    const found = await check();
    for (const { key, window } of found ? windows : []) {
      // A window that a right password left open would tell, by when it ends, that the account exists.
      if (--window.failures === 0 && this.#windows.get(key) === window) this.#windows.delete(key);
    }
    return found;
  }

  #waitMs({ key, max }: Counter): number {
    const window = this.#windows.get(key);
    return window && window.failures >= max ? Math.max(window.endsAt - Date.now(), 1) : 0;
  }

  #dropEnded(): void {
    const now = Date.now();
    for (const [key, { endsAt }] of this.#windows) {
      if (endsAt > now) return;
      this.#windows.delete(key);
    }
  }
}

function tooMany(waitMs: number): HttpError {
  const wait = counted(Math.ceil(waitMs / MINUTE_MS), "minute");
  const message = `Too many wrong passwords. Try again in ${wait}, or ask an admin for a link that resets yours.`;
  return new HttpError(429, "too_many_attempts", message, Math.ceil(waitMs / SECOND_MS));
}
