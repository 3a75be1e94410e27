import { hash } from "node:crypto";
import type { ChangeControl } from "../../model/authorship.ts";
import { validate } from "../../model/validation.ts";
import type { EventTimes } from "../../query/date-ranges.ts";
import { Documents, type Stored } from "../../store/catalog/documents.ts";
import { readEventNames } from "../../store/catalog/vocabulary.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { generateKey } from "../../store/folder/data-folder.ts";
import { ProjectMethods } from "../runtime/project-handle.ts";
import { BOARDS, type Board, QUESTIONS, type SavedQuestion } from "./documents.ts";
import { SAVED_INPUTS, type SavedInput } from "./inputs.ts";

/** Lets anyone who has its secret see one board's answers. */
export interface PublicLink {
  readonly boardId: string;
  readonly boardName: string;
  readonly secret: string;
  readonly createdBy?: string;
  /** An ISO instant. */
  readonly createdAt: string;
}

/** Apart from its board, so that nothing that lists or copies boards holds a secret. Its id is the secret's hash. */
interface StoredLink extends Stored, Omit<PublicLink, "boardName"> {}

const LINKS = new Documents<StoredLink>("public link", 1);
const SECRET = /^ff_public_[\da-f]{40}$/;

export const isLinkSecret = (text: string): boolean => SECRET.test(text);

/** A board has one link at most. */
export class PublicLinks extends ProjectMethods {
  get(input: SavedInput<"link">): Promise<{ link: PublicLink | null }> {
    return this.read(async (db) => {
      const board = await BOARDS.get(db, validate(SAVED_INPUTS.link, input, "request").boardId);
      const link = await linkOf(db, board.id);
      return { link: link ? shown(link, board) : null };
    });
  }

  /** A board that has a link keeps it. */
  add(input: SavedInput<"link">, { by }: ChangeControl = {}): Promise<PublicLink> {
    return this.#change(input, async (db, board) => {
      const secret = generateKey("public");
      const made = { id: idOf(secret), boardId: board.id, secret, createdBy: by, createdAt: new Date().toISOString() };
      return shown((await linkOf(db, board.id)) ?? (await LINKS.put(db, made)), board);
    });
  }

  /** `revoked` is false if the board had no link. */
  revoke(input: SavedInput<"link">): Promise<{ boardName: string; revoked: boolean }> {
    return this.#change(input, async (db, { id, name }) => ({ boardName: name, revoked: await removeLink(db, id) }));
  }

  /** @internal The boards that have one. */
  boardIds(): Promise<Set<string>> {
    return this.read(async (db) => new Set((await LINKS.list(db)).map(({ boardId }) => boardId)));
  }

  /** @internal The board that a secret opens, with all of its questions, or just the one of the card `cardId`. */
  open(secret: string, cardId?: string): Promise<{ board: Board; questions: SavedQuestion[] } | undefined> {
    return this.read(async (db) => {
      const link = await LINKS.find(db, idOf(secret));
      if (!link) return undefined;
      const board = await BOARDS.get(db, link.boardId);
      const questions: SavedQuestion[] = [];
      for (const id of board.questionIds) if (id === (cardId ?? id)) questions.push(await QUESTIONS.get(db, id));
      return { board, questions };
    });
  }

  /** @internal */
  eventTimes(): Promise<EventTimes> {
    return this.read(async (db) => ({ events: await readEventNames(db) }));
  }

  #change<Result>(input: unknown, write: (db: Connection, board: Board) => Promise<Result>): Promise<Result> {
    return this.handle.using(({ store }) => {
      const { boardId } = validate(SAVED_INPUTS.link, input, "request");
      return store.catalog.commit(async ({ db }) => write(db, await BOARDS.get(db, boardId)));
    });
  }
}

export async function removeLink(db: Connection, boardId: string): Promise<boolean> {
  const link = await linkOf(db, boardId);
  return link !== undefined && LINKS.remove(db, link.id);
}

const idOf = (secret: string): string => hash("sha256", secret);

async function linkOf(db: Connection, boardId: string): Promise<StoredLink | undefined> {
  return (await LINKS.list(db)).find((link) => link.boardId === boardId);
}

function shown({ boardId, secret, createdBy, createdAt }: StoredLink, { name }: Board): PublicLink {
  return { boardId, boardName: name, secret, createdBy, createdAt };
}
