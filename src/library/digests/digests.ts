import { type Authorship, authorshipAfter, type ChangeControl } from "../../model/authorship.ts";
import { FootfallError } from "../../model/errors.ts";
import type { Message } from "../../model/message.ts";
import { compareText, foldCase, quoted } from "../../model/text.ts";
import { validate } from "../../model/validation.ts";
import {
  type DigestPeriod,
  describeSchedule,
  lastFinished,
  nextTime,
  type Schedule,
} from "../../query/digest-schedule.ts";
import type { Commit } from "../../store/catalog/catalog.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { DESTINATIONS, type Delivery, DIGESTS, type StoredDigest } from "../delivery/documents.ts";
import { instant } from "../delivery/history.ts";
import { checkDestinations, queueMessage } from "../delivery/queue.ts";
import { sendOnce } from "../delivery/sending.ts";
import { type CallControl, type ProjectHandle, ProjectMethods } from "../runtime/project-handle.ts";
import { BOARDS, type Board, QUESTIONS, type SavedQuestion } from "../saved/documents.ts";
import { composeDigest, type DigestSource, hasPersonalFilters } from "./compose.ts";
import { DIGEST_INPUTS, type DigestInput } from "./inputs.ts";

/** A board's numbers, sent on a schedule. */
export interface Digest extends Authorship {
  readonly boardId: string;
  readonly boardName: string;
  readonly schedule: Schedule;
  /** The schedule in words. */
  readonly when: string;
  readonly destinationIds: readonly string[];
  /** An ISO instant, or `null` if all its destinations were deleted. */
  readonly nextAt: string | null;
}

/** A board has one digest at most. Only a running server sends them on schedule. */
export class Digests extends ProjectMethods {
  readonly #source: DigestSource;

  /** @internal */
  constructor(handle: ProjectHandle, source: DigestSource) {
    super(handle);
    this.#source = source;
  }

  /** In order of their boards' names. */
  list(): Promise<Digest[]> {
    return this.read(async (db) => {
      const digests: Digest[] = [];
      for (const stored of await DIGESTS.list(db)) digests.push(this.#shown(stored, await BOARDS.get(db, stored.id)));
      return digests.sort((a, b) => compareText(foldCase(a.boardName), foldCase(b.boardName)));
    });
  }

  /** Gives the board a digest, or replaces the one that it has. */
  async set(input: DigestInput<"set">, control: ChangeControl = {}): Promise<Digest> {
    const { boardId: id, schedule, destinationIds } = validate(DIGEST_INPUTS.set, input, "request");
    const glossary = await this.#source.definitions.glossary();
    return this.#commit(async ({ db }) => {
      const [board, old] = [await BOARDS.get(db, id), await DIGESTS.find(db, id)];
      if (hasPersonalFilters(board.settings, glossary))
        throw new FootfallError(
          "personal_board",
          "The board's filters use personal data, so no card could be in its digest.",
        );
      await checkDestinations(db, destinationIds);
      // One that is due stays due if only its destinations change.
      const goesOn = old?.destinationIds.length && JSON.stringify(old.schedule) === JSON.stringify(schedule);
      const state = { dueAfter: goesOn ? old.dueAfter : Date.now(), lastPeriod: old?.lastPeriod };
      const digest = {
        id,
        schedule,
        destinationIds: [...new Set(destinationIds)],
        ...state,
        ...authorshipAfter(old, control),
      };
      return this.#shown(await DIGESTS.put(db, digest), board);
    });
  }

  remove(input: DigestInput<"remove">): Promise<Digest> {
    return this.#commit(async ({ db }) => {
      const board = await BOARDS.get(db, validate(DIGEST_INPUTS.remove, input, "request").boardId);
      const digest = await DIGESTS.find(db, board.id);
      if (!digest)
        throw new FootfallError("not_found", `The board ${quoted(board.name)} has no digest.`, { kind: "missing" });
      await DIGESTS.remove(db, board.id);
      return { ...this.#shown(digest, board), nextAt: null };
    });
  }

  /** What would be sent now. The board need not have a digest. */
  async preview(input: DigestInput<"preview">, { signal }: CallControl = {}): Promise<Message> {
    const { boardId, every } = validate(DIGEST_INPUTS.preview, input, "request");
    return this.#compose(boardId, every, Date.now(), signal);
  }

  /** Sends it now, once, and resolves to how that went for each destination. The schedule is not affected. */
  async send(input: DigestInput<"send">, { signal }: CallControl = {}): Promise<Delivery[]> {
    const { boardId, ...given } = validate(DIGEST_INPUTS.send, input, "request");
    const { every, destinations } = await this.read(async (db) => {
      const [{ name }, digest] = [await BOARDS.get(db, boardId), await DIGESTS.find(db, boardId)];
      const { every = digest?.schedule.every ?? "week", destinationIds = digest?.destinationIds ?? [] } = given;
      if (destinationIds.length === 0)
        throw new FootfallError(
          "invalid_field",
          `Say where to send it: no digest of ${quoted(name)} has a destination.`,
          { path: "destinationIds" },
        );
      await checkDestinations(db, destinationIds);
      return { every, destinations: (await DESTINATIONS.list(db)).filter(({ id }) => destinationIds.includes(id)) };
    });
    const message = await this.#compose(boardId, every, Date.now(), signal);
    return Promise.all(destinations.map((destination) => sendOnce(this.handle, destination, message, signal)));
  }

  /** @internal Queues each digest whose time has come, once however many times it missed. Resolves to the next time. */
  async queueDue(now: number, signal?: AbortSignal): Promise<number> {
    const isDue = (digest: StoredDigest): boolean => this.#nextAt(digest) <= now;
    const errors: unknown[] = [];
    for (const digest of (await this.read((db) => DIGESTS.list(db))).filter(isDue))
      await this.#queue(digest, now, signal).catch((error) => error.kind === "missing" || errors.push(error));
    if (errors.length > 0) throw errors[0];
    return Math.min(...(await this.read((db) => DIGESTS.list(db))).map((digest) => this.#nextAt(digest)));
  }

  async #queue({ id, schedule, updatedAt }: StoredDigest, now: number, signal?: AbortSignal): Promise<void> {
    const message = await this.#compose(id, schedule.every, now, signal);
    await this.#commit(async (commit) => {
      const digest = await DIGESTS.find(commit.db, id);
      // One that was changed meanwhile is judged again by the next run.
      if (!digest || digest.updatedAt !== updatedAt || this.#nextAt(digest) > now) return;
      await DIGESTS.put(commit.db, { ...digest, dueAfter: now, lastPeriod: this.#periodAt(schedule, now) });
      await queueMessage(commit, digest.destinationIds, message, now);
    });
  }

  /** A time is passed over if it would repeat the last period, as after a late digest or a change of the zone. */
  #nextAt({ schedule, destinationIds, dueAfter, lastPeriod }: StoredDigest): number {
    if (destinationIds.length === 0) return Number.POSITIVE_INFINITY;
    const next = nextTime(schedule, dueAfter, this.#source);
    return this.#periodAt(schedule, next) === lastPeriod ? nextTime(schedule, next, this.#source) : next;
  }

  #periodAt({ every }: Schedule, time: number): string {
    const { from, to } = lastFinished(every, time, this.#source);
    return `${from}/${to}`;
  }

  async #compose(boardId: string, every: DigestPeriod, now: number, signal?: AbortSignal): Promise<Message> {
    return composeDigest(this.#source, { ...(await this.read((db) => readBoard(db, boardId))), every, now, signal });
  }

  #shown(stored: StoredDigest, { name: boardName }: Board): Digest {
    const { id: boardId, version: _, dueAfter: __, lastPeriod: ___, ...rest } = stored;
    const nextAt = this.#nextAt(stored);
    const when = describeSchedule(stored.schedule, this.#source.weekStart);
    return { boardId, boardName, ...rest, when, nextAt: Number.isFinite(nextAt) ? instant(nextAt) : null };
  }

  #commit<Result>(write: (commit: Commit) => Promise<Result>): Promise<Result> {
    return this.handle.using(({ store }) => store.catalog.commit(write));
  }
}

async function readBoard(db: Connection, id: string): Promise<{ board: Board; questions: SavedQuestion[] }> {
  const board = await BOARDS.get(db, id);
  const questions: SavedQuestion[] = [];
  for (const questionId of board.questionIds) questions.push(await QUESTIONS.get(db, questionId));
  return { board, questions };
}
