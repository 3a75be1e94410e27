import { FootfallError } from "./errors.ts";
import type { Id, PersonIds } from "./ids.ts";
import { LIMITS } from "./limits.ts";
import { quoted } from "./text.ts";
import type { Value } from "./values.ts";
import type { Operation } from "./writes.ts";

/** A fact that an admin can accept from quarantine. */
interface Returnable {
  /** Its number in quarantine. The commit that stores it also removes that row, so it is stored exactly once. */
  readonly quarantineSeq?: number;
}

/** A fact whose live call may have had no time. */
interface Datable {
  /** The call had no time, so `time` is that of its arrival. */
  readonly isUndated?: true;
}

/**
 * A vendor lets different events share an id.
 * - `loose`: events that differ in name, person or second are separate, as in Mixpanel.
 * - `perDevice`: events of different devices are, as in Amplitude.
 */
export type SharingRule = "loose" | "perDevice";

/** A fact that may be stored at another time than its live call gave. */
interface Movable {
  /** Set only then: the time that the call gave, or `null` for none. Only the repeat check reads it. */
  readonly sentTime?: number | null;
}

/** With both ids, an event also links the anonymous id to the user. */
export interface Event extends PersonIds, Returnable, Movable {
  readonly type: "event";
  readonly name: string;
  /** Milliseconds since 1970, UTC. */
  readonly time: number;
  /** The time by the sender's clock, where that was wrong. Only the repeat check reads it. */
  readonly uncorrectedTime?: number;
  readonly eventId: string | null;
  readonly idRule?: SharingRule;
  /** The SDK says that the user id has signed in. */
  readonly isIdentified?: true;
  /** The user id may be a device's, from before a sign-in. */
  readonly mayBeDevice?: true;
  /** With `mayBeDevice`: the call is more like an account's, though it does not prove one. */
  readonly hintsAtUser?: true;
  readonly properties: ReadonlyMap<string, Value | null>;
}

/** The event for Mixpanel's `track_charge`. Mixpanel itself keeps charges in profiles, so its exports of events lack them. */
export const CHARGE_EVENT = "$charge";

/** What a call says about the two ids that it joins, in their order. It decides which count as signed-in users. */
export type Pair = "device and user" | "any id and user" | "any two ids" | "two users";

/** Says that an id is this user's. An id follows only its earliest link. */
export interface Link extends Returnable, Datable {
  readonly type: "link";
  readonly from: Id;
  readonly userId: string;
  readonly time: number;
  readonly uncorrectedTime?: number;
  /** By default, "any id and user". */
  readonly joins?: Pair;
}

/** Joins two user ids unconditionally. */
export interface Merge extends Returnable, Datable {
  readonly type: "merge";
  readonly userIds: readonly [string, string];
  readonly time: number;
  readonly uncorrectedTime?: number;
  /** By default, "two users". */
  readonly joins?: Pair;
}

/** Changes the properties of a person or of a record. */
export interface Write extends Datable, Movable {
  /** For a set-once write it is `mirrored`, as is `uncorrectedTime`. */
  readonly time: number;
  /** A write with an event id follows the repeat rule, so that a retry cannot undo a newer write or add twice. */
  readonly eventId?: string;
  readonly uncorrectedTime?: number;
  /** By default it sets the properties, and `null` unsets one. `add` takes numbers, and list operations lists. */
  readonly operation?: Operation;
  readonly properties: ReadonlyMap<string, Value | null>;
}

export interface ProfileWrite extends Write {
  readonly type: "profile";
  readonly owner: Id;
  /** As for an event. */
  readonly mayBeDevice?: true;
  readonly hintsAtUser?: true;
}

/** A record holds the properties of a thing that a value names, such as a company. It belongs to no person. */
export interface RecordName {
  /** The name of the property that holds such values. */
  readonly unit: string;
  /** The value's plain text. */
  readonly key: string;
}

export interface RecordWrite extends Write, RecordName {
  readonly type: "record";
}

/** A sender asks for a person to be erased. Only an admin can carry that out. */
export interface ErasureRequest extends Datable {
  readonly type: "erasure";
  readonly owner: Id;
  readonly time: number;
}

/** Input that could not be read, kept with the reason so that nothing is lost. */
export interface Reject {
  readonly type: "reject";
  readonly reason: string;
  /** The row or call as it came. */
  readonly raw: string;
  /** The person ids in it, for an erasure. Missing where it could not be read that far. */
  readonly ids?: readonly string[];
  /** The records that it was meant to write to, likewise. */
  readonly records?: readonly RecordName[];
  readonly file?: string;
  readonly line?: number;
  readonly column?: string;
  readonly value?: string;
}

/** Something that a source understood but Footfall does not store. It is counted, so that it is never silently lost. */
export interface Ignored {
  readonly type: "ignored";
  /** One of a few fixed phrases, such as `heatmaps`; never a user's text. */
  readonly what: string;
}

/** How far a log has been read. It commits with the facts that were read, which is what stores them exactly once. */
export interface Offset {
  readonly type: "offset";
  readonly topic: string;
  readonly partition: number;
  /** The first offset that is not yet stored, in decimal. */
  readonly next: string;
}

/** What every source turns its input into. */
export type Fact = Event | Link | Merge | ProfileWrite | RecordWrite | ErasureRequest | Reject | Ignored | Offset;

export function isWrite(fact: { readonly type: string }): fact is ProfileWrite | RecordWrite {
  return fact.type === "profile" || fact.type === "record";
}

export function readEventName(value: unknown): string {
  const name = typeof value === "string" || typeof value === "number" ? String(value).trim().toWellFormed() : "";
  if (name === "") throw new FootfallError("no_event_name", "The event has no name.");
  if (name.length > LIMITS.nameLength) {
    throw new FootfallError("too_long", `The event name ${quoted(name)} is over ${LIMITS.nameLength} characters.`);
  }
  return name;
}

/** An alias links its previous id in both name spaces, since it does not say which one it means. */
export function aliasLinks(previousId: string, userId: string, time: number, joins?: Pair): Link[] {
  const kinds = previousId === userId ? (["anonymous"] as const) : (["anonymous", "user"] as const);
  return kinds.map((kind) => ({
    type: "link",
    from: { kind, text: previousId },
    userId,
    time,
    ...(joins && { joins }),
  }));
}

/** The name of the event that an experiment's assignment records, and the names of its properties. */
export const EXPOSURE = { event: "exposure", experiment: "experiment", variant: "variant" } as const;
