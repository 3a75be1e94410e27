import type { z } from "zod";
import type { ChangeControl } from "../../model/authorship.ts";
import { FootfallError } from "../../model/errors.ts";
import { quoted } from "../../model/text.ts";
import { validate } from "../../model/validation.ts";
import { ProjectMethods } from "../runtime/project-handle.ts";
import {
  BOARDS,
  type Board,
  type Change,
  createBoard,
  newId,
  pinTo,
  QUESTIONS,
  refuseTakenName,
  type SavedQuestion,
  unpinFrom,
} from "./documents.ts";
import { checkAnswerable, SAVED_INPUTS, type SavedInput } from "./inputs.ts";
import { SAVED_LIMITS } from "./limits.ts";

/** Each list is in order of name. */
export interface SavedList {
  readonly questions: readonly SavedQuestion[];
  readonly boards: readonly Board[];
}

function byName<Named extends { readonly name: string }>(list: Named[]): Named[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return list.sort((a, b) => compare(a.name, b.name));
}

/**
 * Each change reads and writes in one transaction. One that would overwrite what someone else did takes the `revision`
 * that the caller last read, and is refused if there is a later one.
 */
export class Saved extends ProjectMethods {
  list(): Promise<SavedList> {
    return this.read(async (db) => ({
      questions: byName(await QUESTIONS.list(db)),
      boards: byName(await BOARDS.list(db)),
    }));
  }

  /** Also pins it, to the board `boardId` or to a new one named `newBoard`. */
  addQuestion(input: SavedInput<"addQuestion">, control: ChangeControl = {}): Promise<SavedQuestion> {
    return this.#change(
      SAVED_INPUTS.addQuestion,
      input,
      control,
      async (change, { name, report, boardId, newBoard }) => {
        checkAnswerable(report);
        const id = await newId(change.db, QUESTIONS, SAVED_LIMITS.questions);
        const question = await QUESTIONS.save(change, { id, name, report, revision: 0 });
        if (boardId) await pinTo(change, await BOARDS.get(change.db, boardId), [id]);
        if (newBoard) await createBoard(change, newBoard, [id], "newBoard");
        return question;
      },
    );
  }

  /** Changes its name, its report or both. */
  setQuestion(input: SavedInput<"setQuestion">, control: ChangeControl = {}): Promise<SavedQuestion> {
    return this.#change(SAVED_INPUTS.setQuestion, input, control, async (change, changes) => {
      const old = await QUESTIONS.get(change.db, changes.id, changes.revision);
      const { name = old.name, report = old.report } = changes;
      checkAnswerable(report);
      return QUESTIONS.save(change, { ...old, name, report });
    });
  }

  /** Also unpins it from every board. */
  removeQuestion(input: SavedInput<"removeQuestion">, control: ChangeControl = {}): Promise<SavedQuestion> {
    return this.#change(SAVED_INPUTS.removeQuestion, input, control, async (change, { id, revision }) => {
      const question = await QUESTIONS.get(change.db, id, revision);
      await QUESTIONS.remove(change.db, id);
      for (const board of await BOARDS.list(change.db))
        if (board.questionIds.includes(id)) await unpinFrom(change, board, id);
      return question;
    });
  }

  addBoard(input: SavedInput<"addBoard">, control: ChangeControl = {}): Promise<Board> {
    return this.#change(SAVED_INPUTS.addBoard, input, control, (change, { name, questionIds }) =>
      createBoard(change, name, questionIds, "name"),
    );
  }

  renameBoard(input: SavedInput<"renameBoard">, control: ChangeControl = {}): Promise<Board> {
    return this.#change(SAVED_INPUTS.renameBoard, input, control, async (change, { id, name, revision }) => {
      const board = await BOARDS.get(change.db, id, revision);
      await refuseTakenName(change.db, name, "name", id);
      return BOARDS.save(change, { ...board, name });
    });
  }

  /** Its questions stay saved. */
  removeBoard(input: SavedInput<"removeBoard">, control: ChangeControl = {}): Promise<Board> {
    return this.#change(SAVED_INPUTS.removeBoard, input, control, async (change, { id, revision }) => {
      const board = await BOARDS.get(change.db, id, revision);
      await BOARDS.remove(change.db, id);
      return board;
    });
  }

  pin(input: SavedInput<"pin">, control: ChangeControl = {}): Promise<Board> {
    return this.#change(SAVED_INPUTS.pin, input, control, async (change, { boardId, questionId }) =>
      pinTo(change, await BOARDS.get(change.db, boardId), [questionId]),
    );
  }

  unpin(input: SavedInput<"unpin">, control: ChangeControl = {}): Promise<Board> {
    return this.#change(SAVED_INPUTS.unpin, input, control, async (change, { boardId, questionId }) =>
      unpinFrom(change, await BOARDS.get(change.db, boardId), questionId),
    );
  }

  /** `position` counts from 0. One past the end is the end. */
  move(input: SavedInput<"move">, control: ChangeControl = {}): Promise<Board> {
    return this.#change(
      SAVED_INPUTS.move,
      input,
      control,
      async (change, { boardId, questionId, position, revision }) => {
        const board = await BOARDS.get(change.db, boardId, revision);
        if (!board.questionIds.includes(questionId)) {
          throw new FootfallError("not_found", `That question is not on ${quoted(board.name)}.`, { kind: "missing" });
        }
        const questionIds = board.questionIds.filter((id) => id !== questionId);
        questionIds.splice(position, 0, questionId);
        return BOARDS.save(change, { ...board, questionIds });
      },
    );
  }

  #change<Schema extends z.ZodType, Result>(
    schema: Schema,
    input: unknown,
    { by }: ChangeControl,
    write: (change: Change, input: z.output<Schema>) => Promise<Result>,
  ): Promise<Result> {
    return this.handle.using(({ store }) => {
      const valid = validate(schema, input, "request");
      return store.catalog.commit(({ db }) => write({ db, by }, valid));
    });
  }
}
