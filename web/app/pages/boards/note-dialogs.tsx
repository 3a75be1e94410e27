import { type ReactNode, useId, useState } from "react";
import { SAVED_LIMITS } from "../../../../src/library/saved/limits.ts";
import { FormDialog } from "../../forms/form.tsx";
import { toast } from "../../kit/toasts.tsx";
import { noteTitle } from "../../saved/board-grid.tsx";
import { useExpectedRevision, useSavedWrite } from "../../saved/hooks.ts";
import type { BoardDialogProps } from "./board-dialogs.tsx";

interface Note {
  readonly id: string;
  readonly text: string;
}

/** Without `note`, it adds one. */
export function NoteDialog({ board, note, onClose }: BoardDialogProps & { note?: Note }): ReactNode {
  const id = useId();
  const [text, setText] = useState(note?.text ?? "");
  const add = useSavedWrite("POST /api/boards/notes/add", () => {
    onClose();
    toast("Added the note at the end of the board.");
  });
  const set = useSavedWrite("POST /api/boards/notes/set", onClose);
  const { id: boardId, revision } = useExpectedRevision(board, set.error);
  return (
    <FormDialog
      title={note ? "Edit note" : "Add a note"}
      action={note ? "Save" : "Add"}
      change={note ? set : add}
      onSubmit={() => (note ? set.mutate({ boardId, noteId: note.id, text, revision }) : add.mutate({ boardId, text }))}
      onClose={onClose}
    >
      <div className="field">
        <label htmlFor={id}>Text</label>
        <textarea
          id={id}
          className="input note-text"
          rows={6}
          required
          // biome-ignore lint/a11y/noAutofocus: it is the dialog's only field
          autoFocus
          maxLength={SAVED_LIMITS.noteLength}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </div>
    </FormDialog>
  );
}

export function DeleteNoteDialog({ board, note, onClose }: BoardDialogProps & { note: Note }): ReactNode {
  const remove = useSavedWrite("POST /api/boards/notes/remove", onClose);
  const { id: boardId, revision } = useExpectedRevision(board, remove.error);
  return (
    <FormDialog
      title="Delete note"
      action="Delete"
      isDangerous
      change={remove}
      onSubmit={() => remove.mutate({ boardId, noteId: note.id, revision })}
      onClose={onClose}
    >
      <p className="breakable">“{noteTitle(note.text)}” will be deleted for everyone.</p>
    </FormDialog>
  );
}
