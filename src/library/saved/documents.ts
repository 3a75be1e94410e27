import { randomBytes } from "node:crypto";
import { type Authorship, authorshipAfter, type ChangeControl } from "../../model/authorship.ts";
import { FootfallError } from "../../model/errors.ts";
import { counted, quoted } from "../../model/text.ts";
import type { Report } from "../../query/report.ts";
import { Documents, type Stored } from "../../store/catalog/documents.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { SAVED_LIMITS } from "./limits.ts";

interface Shared extends Stored, Authorship {
  readonly name: string;
  /** 1 at first, and one more after each change. */
  readonly revision: number;
}

/** An open transaction, and who is making it. */
export interface Change extends ChangeControl {
  readonly db: Connection;
}

/** Documents that several people edit, and that therefore count their changes. */
class SharedDocuments<Document extends Shared> extends Documents<Document> {
  override async list(db: Connection): Promise<Document[]> {
    return (await super.list(db)).map(withRevision);
  }

  /** With `revision`, it refuses one that has been changed since. */
  override async get(db: Connection, id: string, revision?: number): Promise<Document> {
    const document = withRevision(await super.get(db, id));
    if (revision === undefined || revision === document.revision) return document;
    const message = `The ${this.kind} ${quoted(document.name)} was changed in the meantime, so your change was not made.`;
    throw new FootfallError("conflict", message, { kind: "conflict" });
  }

  /** `content` has the revision that it replaces, or 0. */
  save({ db, by }: Change, content: Omit<Document, "version" | "updatedAt">): Promise<Document> {
    const old = content as Document;
    const authorship = authorshipAfter(old.revision === 0 ? undefined : old, { by });
    return this.put(db, { ...old, ...authorship, revision: old.revision + 1 });
  }
}

/** Earlier releases stored no revision. */
function withRevision<Document extends Shared>(document: Document): Document {
  return { ...document, revision: document.revision ?? 1 };
}

export interface SavedQuestion extends Shared {
  readonly report: Report;
  /** An ISO instant. */
  readonly updatedAt: string;
}

export interface Board extends Shared {
  /** The saved questions pinned to it, in the order shown. */
  readonly questionIds: readonly string[];
}

export const QUESTIONS = new SharedDocuments<SavedQuestion>("saved question", 1);
export const BOARDS = new SharedDocuments<Board>("board", 1);

/** An id for a new document. Throws if the project has `limit` of them. */
export async function newId(db: Connection, documents: Documents<Stored>, limit: number): Promise<string> {
  if ((await documents.count(db)) < limit) return randomBytes(8).toString("hex");
  throw new FootfallError("too_large", `A project holds at most ${counted(limit, documents.kind)}. Delete one first.`);
}

/** `path` is the field that the name came in. */
export async function createBoard(
  change: Change,
  name: string,
  questionIds: readonly string[],
  path: string,
): Promise<Board> {
  await refuseTakenName(change.db, name, path);
  const id = await newId(change.db, BOARDS, SAVED_LIMITS.boards);
  return pinTo(change, { id, name, revision: 0, questionIds: [] }, questionIds);
}

/** People choose a board by its name, so no two may share one. */
export async function refuseTakenName(db: Connection, name: string, path: string, ownId?: string): Promise<void> {
  const twin = (await BOARDS.list(db)).find((board) => board.name.toLowerCase() === name.toLowerCase());
  if (twin && twin.id !== ownId)
    throw new FootfallError("name_taken", `There is already a board ${quoted(twin.name)}.`, { path });
}

/** A question that is there already keeps its place. */
export async function pinTo(change: Change, board: Omit<Board, "version">, added: readonly string[]): Promise<Board> {
  for (const id of added) await QUESTIONS.get(change.db, id);
  const questionIds = [...new Set([...board.questionIds, ...added])];
  if (questionIds.length <= SAVED_LIMITS.pinsPerBoard) return BOARDS.save(change, { ...board, questionIds });
  throw new FootfallError(
    "too_large",
    `A board holds at most ${SAVED_LIMITS.pinsPerBoard} questions. Unpin one first.`,
  );
}

export function unpinFrom(change: Change, board: Board, questionId: string): Promise<Board> {
  return BOARDS.save(change, { ...board, questionIds: board.questionIds.filter((id) => id !== questionId) });
}
