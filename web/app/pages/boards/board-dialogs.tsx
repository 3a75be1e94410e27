import { type ReactNode, useState } from "react";
import type { Board, SavedQuestion } from "../../../../src/library/saved/documents.ts";
import { useRead } from "../../api/hooks.ts";
import { Select } from "../../forms/fields.tsx";
import { FormDialog } from "../../forms/form.tsx";
import { toast } from "../../kit/toasts.tsx";
import { navigate, useHref } from "../../lib/location.ts";
import { DeleteSavedDialog, DuplicateDialog, RenameDialog } from "../../saved/dialogs.tsx";
import { NameField } from "../../saved/fields.tsx";
import { useSavedWrite } from "../../saved/hooks.ts";

export function NewBoardDialog({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useState("");
  const href = useHref();
  const add = useSavedWrite("POST /api/boards/add", ({ id }) => navigate(href("boards", { id })));
  return (
    <FormDialog title="New board" action="Create" change={add} onSubmit={() => add.mutate({ name })} onClose={onClose}>
      <NameField autoFocus value={name} onChange={setName} />
    </FormDialog>
  );
}

export interface BoardDialogProps {
  readonly board: Board;
  onClose(): void;
}

export function RenameBoardDialog({ board, onClose }: BoardDialogProps): ReactNode {
  const rename = useSavedWrite("POST /api/boards/rename", onClose);
  return <RenameDialog title="Rename board" item={board} change={rename} onClose={onClose} />;
}

export function DuplicateBoardDialog({ board, onClose }: BoardDialogProps): ReactNode {
  const href = useHref();
  const copy = useSavedWrite("POST /api/boards/duplicate", ({ id }) => navigate(href("boards", { id })));
  return (
    <DuplicateDialog title="Duplicate board" item={board} change={copy} onClose={onClose}>
      <p className="muted">Its questions are copied too, so you can change them and leave this board as it is.</p>
    </DuplicateDialog>
  );
}

export function DeleteBoardDialog({ board, onClose }: BoardDialogProps): ReactNode {
  const href = useHref();
  const hasDigest = useRead("GET /api/digests", {}).data?.some(({ boardId }) => boardId === board.id);
  const remove = useSavedWrite("POST /api/boards/remove", () => {
    toast(`Deleted “${board.name}”.`);
    navigate(href("boards"), { replace: true });
  });
  return (
    <DeleteSavedDialog title="Delete board" item={board} change={remove} onClose={onClose}>
      “{board.name}” will be deleted for everyone. Its questions stay saved. Its notes and any public link go with it.
      {hasDigest && <strong> Its digest will no longer be sent.</strong>}
    </DeleteSavedDialog>
  );
}

export function AddQuestionDialog({
  board,
  candidates,
  onClose,
}: BoardDialogProps & { candidates: readonly SavedQuestion[] }): ReactNode {
  const [questionId, choose] = useState(candidates[0].id);
  const pin = useSavedWrite("POST /api/boards/pin", onClose);
  return (
    <FormDialog
      title="Pin a question"
      action="Pin"
      change={pin}
      onSubmit={() => pin.mutate({ boardId: board.id, questionId })}
      onClose={onClose}
    >
      <Select
        label="Saved question"
        options={candidates.map(({ id, name }) => ({ value: id, label: name }))}
        value={questionId}
        onChange={choose}
      />
    </FormDialog>
  );
}
