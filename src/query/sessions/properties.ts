import { constant, passing, truthOf } from "../expr/comparisons.ts";
import { ALWAYS, named } from "../expr/conditions.ts";
import type { Expression, SessionAttribute, Sessions, SessionValue } from "../expr/plan.ts";
import { channelOf, DIRECT } from "./channels.ts";
import { endAndProperty, isSessionProperty, type SessionProperty } from "./names.ts";

interface EventWords {
  /** The stored names of page views. */
  readonly pageViews: readonly string[];
  property(name: string): Expression;
}

/** Plans the properties of one question's sessions. Each is one object wherever it stands, so engines work it out once. */
export class SessionProperties {
  readonly sessions: Sessions;
  /** Of the import or the SDK that sent its first event. */
  readonly eventSource: SessionAttribute;
  readonly #words: EventWords;
  readonly #planned = new Map<string, SessionAttribute>();

  constructor(sessions: Sessions, words: EventWords) {
    this.sessions = sessions;
    this.eventSource = { type: "session", sessions, value: { type: "entry", of: { type: "source" } } };
    this.#words = words;
  }

  get(name: string): SessionAttribute {
    if (isSessionProperty(name)) return this.#once(name, () => this.#own(name));
    const { end, property } = endAndProperty(name);
    return this.#once(`${end}.${property}`, () => ({ type: end, of: this.#words.property(property) }));
  }

  #once(name: string, plan: () => SessionValue): SessionAttribute {
    if (!this.#planned.has(name)) this.#planned.set(name, { type: "session", sessions: this.sessions, value: plan() });
    return this.#planned.get(name) as SessionAttribute;
  }

  #own(name: SessionProperty): SessionValue {
    const derived = (of: Expression): SessionValue => ({ type: "derived", of });
    switch (name) {
      case "id":
      case "durationMs":
        return { type: name };
      case "events":
        return { type: "count", of: ALWAYS };
      case "pages":
        return { type: "count", of: named(this.#words.pageViews) };
      case "bounced":
        return derived(truthOf(passing(this.get("events"), { op: "lte", bound: 1 })));
      case "source":
        return derived(this.#source());
      case "channel": {
        const [medium, campaign, referrer] = ["utm_medium", "utm_campaign", "referrer_domain"].map((one) =>
          this.get(one),
        );
        return derived(channelOf({ source: this.#source(), medium, campaign, referrer }));
      }
    }
  }

  #source(): Expression {
    return { type: "firstSet", parts: [this.get("utm_source"), this.get("referrer_domain"), constant(DIRECT)] };
  }
}
