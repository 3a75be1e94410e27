import { ALL_TIME, addDays, type Range, type ZoneOffsets } from "../model/calendar.ts";
import { durationMs } from "../model/duration.ts";
import { FootfallError } from "../model/errors.ts";
import { quoted, suggestion } from "../model/text.ts";
import { badDefinition, type Glossary } from "./definitions/glossary.ts";
import type { DefinitionKind } from "./definitions/schema.ts";
import { constant, planComparison, truthOf } from "./expr/comparisons.ts";
import { ALWAYS, all, any, isAboutPeople, NEVER, not } from "./expr/conditions.ts";
import { filterLabel } from "./expr/labels.ts";
import type { Among, Breakdown, Condition, Did, Elements, EventSort, Expression, Selector } from "./expr/plan.ts";
import {
  ACTIVE,
  type AmongFilter,
  type BUILTINS,
  type Comparison,
  type DidFilter,
  type Dimension,
  dimensionOf,
  type Filter,
  type PropertyDimension,
  SESSION,
  type SelectorQuery,
} from "./expr/schema.ts";
import { bySort, firstsOf, narrowed, unionOf } from "./expr/selectors.ts";
import { FilterBudget } from "./filter-budget.ts";
import { QUESTION_LIMITS, refuseOver } from "./limits.ts";
import { PAGE_VIEWS } from "./sessions/names.ts";
import { SessionProperties } from "./sessions/properties.ts";
import { type GivenTimeframe, Timeframe, type TimeframeDefaults } from "./timeframe.ts";

/** What planning needs to know of a project. */
export interface Setting extends TimeframeDefaults {
  readonly glossary: Glossary;
  /** The stored names, and any others that the question mentions. */
  readonly eventNames: readonly string[];
  /** The kinds plan this, and they are above the planner. `plannerFor` takes the frame of the question inside. */
  planAmong(filter: AmongFilter, plannerFor: (frame: Frame) => Planner): Among;
}

/** The common fields that say what a question's words mean. */
export interface Frame extends GivenTimeframe {
  readonly everyone?: boolean;
}

const SOMEBODY: Condition = { type: "somebody" };

/** Turns a question's selectors, filters and dimensions into what engines read. Definitions go no further than this. */
export class Planner {
  readonly timeframe: Timeframe;
  /** Each `did` so far, with those of segments, but not those of `leaveOut` or inside an `among`. */
  readonly dids = new Map<DidFilter, Did>();
  readonly #setting: Setting;
  readonly #glossary: Glossary;
  readonly #everyone: boolean;
  readonly #budget: FilterBudget;
  /** By the filter's identity. So a common filter is one object in every selector, and engines work it out once. */
  readonly #conditions = { stored: new Map<Filter, Condition>(), session: new Map<Filter, Condition>() };
  /** By the filter's JSON, since the limit on passes counts copies as one. */
  readonly #passes = new Map<string, Did | Among>();
  readonly #definitions = new Map<object, unknown>();
  /** How many definitions deep it is. */
  #level = 0;
  #leftOut: readonly Condition[] | undefined;
  #isInLeaveOut = false;
  #sessionProperties: SessionProperties | undefined;

  constructor(frame: Frame, setting: Setting, budget = new FilterBudget()) {
    this.timeframe = new Timeframe(frame, setting);
    this.#setting = setting;
    this.#glossary = setting.glossary;
    this.#everyone = frame.everyone ?? false;
    this.#budget = budget;
  }

  /** The filters of `leaveOut` that are in force. They see every event themselves. */
  get leftOut(): readonly Condition[] {
    if (this.#everyone || this.#glossary.leaveOut.length === 0) return [];
    if (!this.#leftOut) {
      const planner = new Planner({ ...this.timeframe.fields, everyone: true }, this.#setting);
      planner.#level = 1;
      planner.#isInLeaveOut = true;
      this.#leftOut = this.#glossary.leaveOut.map((filter) => planner.condition(filter));
    }
    return this.#leftOut;
  }

  /** `common` filters apply after `first`. */
  selector({ event, filters, first }: SelectorQuery, common: readonly Filter[] = []): Selector {
    const names = event === undefined ? undefined : [event].flat();
    const chosen = names ? unionOf(names.map((name) => this.#event(name))) : { events: null, filter: ALWAYS };
    // Sessions are cut from the events that are not left out.
    const own = narrowed(this.filtered(chosen, filters), (sort) => all(sort === "stored" ? this.leftOut.map(not) : []));
    return this.#budget.checkSize(this.filtered(first ? firstsOf(own) : own, common));
  }

  filtered(selector: Selector, filters: readonly Filter[]): Selector {
    return narrowed(selector, (sort) => all(this.#each(filters, sort)));
  }

  condition(filter: Filter, sort: EventSort = "stored"): Condition {
    const condition = this.#conditions[sort].get(filter) ?? this.#budget.checkSize(this.#plan(filter, sort));
    this.#conditions[sort].set(filter, condition);
    return condition;
  }

  /** For a list of people. Whoever has only events that are left out is left out too. */
  people(filters: readonly Filter[]): Condition {
    const misfit = filters.find((filter) => !isAboutPeople(this.condition(filter)));
    if (misfit) throw new FootfallError("invalid_field", `Bad question: ${aboutEvents(misfit)}`, { path: "filters" });
    const hasAny = (filter: Condition): Condition => ({
      ...{ type: "did", selector: { events: null, filter }, measure: { type: "count" } },
      ...{ least: 1, most: Infinity, period: ALL_TIME },
    });
    const ofEvents = this.leftOut.filter((condition) => !isAboutPeople(condition));
    const isThere = ofEvents.length === 0 ? ALWAYS : any([hasAny(not(any(ofEvents))), not(hasAny(ALWAYS))]);
    return all([...this.#each(filters), ...this.leftOut.filter(isAboutPeople).map(not), isThere]);
  }

  /** To be read on the events of these selectors. With none, on stored events. */
  expression(dimension: Dimension, on: readonly Selector[]): Expression;
  expression(dimension: Dimension | undefined, on: readonly Selector[]): Expression | undefined;
  expression(dimension: Dimension | undefined, on: readonly Selector[]): Expression | undefined {
    return dimension && bySort(on, (sort) => this.#expression(dimension, sort));
  }

  /** The same dimension, with an alias replaced by the name that it counts as. */
  merged(dimension: Dimension): Dimension {
    if ("if" in dimension || dimension.scope === "builtin") return dimension;
    return { ...dimension, property: this.#glossary.properties.mergedName(dimension.property) };
  }

  /** `null` for no breakdown. It refuses an answer that would be too large either way. */
  breakdown(
    { breakdown, limit }: { breakdown: readonly Dimension[]; limit: number },
    on: readonly Selector[],
    cellsPerGroup: number,
    { takesEach = false } = {},
  ): Breakdown | null {
    const groups = breakdown.length === 0 ? 1 : limit + 2;
    const advice = "Narrow the range, or ask for fewer periods or groups.";
    refuseOver(QUESTION_LIMITS.cells, groups * cellsPerGroup, "number", advice);
    const properties = breakdown.map((one): Expression | Elements =>
      takesEach && "property" in one && one.each
        ? { type: "elements", of: bySort(on, (sort) => this.#property(one, sort)), edges: one.bins ?? null }
        : this.expression(one, on),
    );
    return properties.length === 0 ? null : { properties, limit };
  }

  #each(filters: readonly Filter[], sort?: EventSort): Condition[] {
    return filters.map((filter) => this.condition(filter, sort));
  }

  #plan(filter: Filter, sort: EventSort): Condition {
    const nested = (plan: () => Condition): Condition => this.#budget.nested(plan);
    if ("any" in filter) return nested(() => any(this.#each(filter.any, sort)));
    if ("all" in filter) return nested(() => all(this.#each(filter.all, sort)));
    if ("not" in filter) return nested(() => not(this.condition(filter.not, sort)));
    if ("did" in filter) return nested(() => this.#pass(filter, () => this.#did(filter)));
    if ("among" in filter) return nested(() => this.#pass(filter, () => this.#among(filter)));
    if ("segment" in filter) return this.#segment(filter.segment);
    if ("ids" in filter) return { type: "ids", ids: filter.ids };
    const tested = this.#expression(dimensionOf(filter), sort);
    return planComparison(tested, this.#withMergedNames(filter), this.timeframe.calendar);
  }

  #expression(dimension: Dimension, sort: EventSort): Expression {
    if ("if" in dimension) return truthOf(this.#budget.nested(() => this.condition(dimension.if, sort)));
    if (dimension.each) {
      const message = `Bad question: only a trend's breakdown can take each element of ${quoted(dimension.property)}.`;
      throw new FootfallError("invalid_field", message);
    }
    const of = this.#property(dimension, sort);
    return dimension.bins ? { type: "bins", of, edges: dimension.bins } : of;
  }

  /** To ask for an event's name by an alias is to ask for the merged event. */
  #withMergedNames(filter: Dimension & Comparison): Comparison {
    const isName = "property" in filter && filter.scope === "builtin" && filter.property === "event";
    if (!isName || !["eq", "neq", "in", "notIn"].includes(filter.op)) return filter;
    const value = [filter.value].flat().map((name) => this.#glossary.events.mergedName(String(name)));
    return { op: filter.op, value };
  }

  get #sessions(): SessionProperties {
    if (this.#isInLeaveOut)
      throw new FootfallError("invalid_field", "Who is left out cannot depend on sessions, which are cut afterwards.");
    this.#sessionProperties ??= new SessionProperties(
      {
        active: this.selector({ event: ACTIVE, filters: [] }),
        timeoutMs: durationMs(this.timeframe.fields.sessionTimeout),
      },
      {
        pageViews: [...new Set(PAGE_VIEWS.flatMap((name) => this.#glossary.events.spellingsOf(name)))],
        property: (property) => this.#property({ property, scope: "event" }, "stored"),
      },
    );
    return this.#sessionProperties;
  }

  #event(name: string): Selector {
    const [glossary, { eventNames }] = [this.#glossary, this.#setting];
    if (name === SESSION)
      return { events: [], filter: NEVER, sessions: { of: this.#sessions.sessions, filter: ALWAYS } };
    if (name === ACTIVE) {
      const active = eventNames.filter((stored) => !glossary.isPassive(stored));
      return { events: active.length === eventNames.length ? null : active, filter: ALWAYS };
    }
    const { selector } = glossary.events.get(name) ?? {};
    if (!selector) return { events: glossary.events.spellingsOf(name), filter: ALWAYS };
    return this.#defined("event", name, selector, () => this.selector(selector));
  }

  #property({ property, scope, at }: PropertyDimension, sort: EventSort): Expression {
    if (scope === "builtin") return this.#builtin(property as (typeof BUILTINS)[number], sort);
    if (scope === "session" || (scope === "event" && sort === "session")) return this.#sessions.get(property);
    const type = ({ event: "event", person: at ? "personThen" : "person" } as const)[scope];
    const { properties } = this.#glossary;
    const [name, ...aliases] = properties.spellingsOf(property);
    const { cases, else: otherwise } = (scope === "event" && properties.get(name)) || {};
    const computed = (): Expression => ({
      type: "cases",
      cases: [
        ...(cases ?? []).map((one) => ({ condition: this.condition(one.if), value: one.then })),
        ...(otherwise === undefined ? [] : [{ condition: ALWAYS, value: otherwise }]),
      ],
    });
    const own: Expression = cases ? this.#defined("property", name, cases, computed) : { type, property: name };
    if (aliases.length === 0) return own;
    return { type: "firstSet", parts: [own, ...aliases.map((alias) => ({ type, property: alias }))] };
  }

  #builtin(name: (typeof BUILTINS)[number], sort: EventSort): Expression {
    if (name === "source") return sort === "session" ? this.#sessions.eventSource : { type: name };
    if (name !== "event") return { type: name, zone: this.#zone() };
    if (sort === "session") return constant(SESSION);
    const { events } = this.#glossary;
    return { type: "name", shown: new Map(this.#setting.eventNames.map((name) => [name, events.mergedName(name)])) };
  }

  #zone(): ZoneOffsets {
    const { span, clockMs } = this.#setting;
    return this.timeframe.calendar.offsetsBetween(...(span ?? ([clockMs, clockMs] as const)));
  }

  #segment(name: string): Condition {
    const { segments } = this.#glossary;
    const segment = segments.get(name);
    if (!segment) {
      const message = `There is no segment ${quoted(name)}.${suggestion(name, [...segments.keys()])}`;
      throw new FootfallError("unknown_segment", message);
    }
    return this.#defined("segment", name, segment, () => {
      const misfit = segment.filters.find((filter) => !isAboutPeople(this.condition(filter)));
      if (misfit) throw badDefinition("segment", name, aboutEvents(misfit));
      return all([SOMEBODY, ...this.#each(segment.filters)]);
    });
  }

  #defined<T>(kind: DefinitionKind, name: string, definition: object, plan: () => T): T {
    if (!this.#definitions.has(definition)) {
      this.#level++;
      this.#definitions.set(definition, this.#budget.inDefinition(kind, name, plan));
      this.#level--;
    }
    return this.#definitions.get(definition) as T;
  }

  #pass(filter: DidFilter | AmongFilter, plan: () => Did | Among): Condition {
    this.#budget.countPass(filter);
    const key = JSON.stringify(filter);
    const pass = this.#passes.get(key) ?? plan();
    this.#passes.set(key, pass);
    if ("did" in filter) this.dids.set(filter, pass as Did);
    return pass;
  }

  #did(filter: DidFilter): Did {
    const { measure = "count", property, atMost = Infinity } = filter;
    const { atLeast = filter.atMost === undefined ? 1 : -Infinity } = filter;
    const selector = this.selector(filter.did);
    const measures = {
      count: (): Did["measure"] => ({ type: "count" }),
      days: (): Did["measure"] => ({ type: "days", zone: this.#zone() }),
      sum: (): Did["measure"] => ({ type: "sum", amount: this.expression(property as Dimension, [selector]) }),
    };
    // So that 33.33 + 33.33 + 33.34 reaches 100, in whatever order it is added.
    const slack = (bound: number): number => (property ? Math.abs(bound) * 1e-12 || 1e-9 : 0);
    return {
      ...{ type: "did", selector, measure: measures[measure]() },
      ...{ least: atLeast - slack(atLeast), most: atMost + slack(atMost), period: this.#periodOf(filter) },
    };
  }

  #periodOf(filter: DidFilter): Did["period"] {
    const { last, ever, after, within } = filter;
    if (after) return { after: this.selector(after), withinMs: durationMs(within as string) };
    if (ever) return ALL_TIME;
    const { from, to } = last ? this.timeframe.lastDays(last) : filter;
    if (from || to || this.#level === 0) {
      const [range, { span }] = [from || to ? this.#days(from, to) : this.timeframe.range, this.#setting];
      // Engines then count the events without reading their times.
      return span && range.start <= span[0] && range.end > span[1] ? ALL_TIME : range;
    }
    const message = `A did in a definition must name its period: give "${filterLabel(filter)}" ever, last, from and to, or after and within.`;
    throw new FootfallError("invalid_field", message);
  }

  #days(from: string | undefined, to: string | undefined): Range {
    const { calendar } = this.timeframe;
    return {
      start: from ? calendar.startOf(from) : ALL_TIME.start,
      end: to ? calendar.startOf(addDays(to, 1)) : ALL_TIME.end,
    };
  }

  #among(filter: AmongFilter): Among {
    const around = this.timeframe.fields;
    return this.#setting.planAmong(filter, (frame) => {
      const { timezone = around.timezone, now = around.now, weekStart = around.weekStart } = frame;
      const { sessionTimeout = around.sessionTimeout } = frame;
      // Inside `leaveOut` it must see everyone, or that would refer to itself.
      const everyone = this.#everyone || frame.everyone;
      const inner = { ...frame, timezone, now, weekStart, sessionTimeout, everyone };
      const planner = new Planner(inner, this.#setting, this.#budget);
      planner.#leftOut = this.leftOut;
      planner.#isInLeaveOut = this.#isInLeaveOut;
      return planner;
    });
  }
}

function aboutEvents(filter: Filter): string {
  return `the filter "${filterLabel(filter)}" is about events, not people. Put it inside a did, or use a person's property.`;
}
