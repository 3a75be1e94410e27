import {
  ArrowLeft,
  ArrowRight,
  CopyPlus,
  Ellipsis,
  Globe,
  Mail,
  Move,
  Pencil,
  Pin,
  PinOff,
  StickyNote,
  Trash2,
} from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import { type BoardCard, isNote } from "../../../../src/library/saved/cards.ts";
import type { Board, SavedQuestion } from "../../../../src/library/saved/documents.ts";
import type { ListedBoard } from "../../../../src/library/saved/saved.ts";
import { Button, IconButton } from "../../kit/button.tsx";
import { Menu, type MenuEntry, useDialog } from "../../kit/overlays.tsx";
import { TOAST_ON_ERROR, toast } from "../../kit/toasts.tsx";
import { useSavedWrite } from "../../saved/hooks.ts";
import {
  AddQuestionDialog,
  type BoardDialogProps,
  DeleteBoardDialog,
  DuplicateBoardDialog,
  RenameBoardDialog,
} from "./board-dialogs.tsx";
import { DigestDialog } from "./digest-dialog.tsx";
import { DeleteNoteDialog, NoteDialog } from "./note-dialogs.tsx";
import { PublicLinkDialog } from "./public-link-dialog.tsx";

// What an analyst can do to a board and to its cards.

interface BoardActionsProps {
  readonly board: ListedBoard;
  readonly questions: readonly SavedQuestion[];
  onArrange(): void;
}

export function BoardActions({ board, questions, onArrange }: BoardActionsProps): ReactNode {
  const [dialog, open] = useDialog();
  const candidates = questions.filter(({ id }) => !board.questionIds.includes(id));
  const opening = (Dialog: ComponentType<BoardDialogProps>) => (): void =>
    open((close) => <Dialog board={board} onClose={close} />);
  const add = (): void => open((close) => <AddQuestionDialog board={board} candidates={candidates} onClose={close} />);
  return (
    <>
      {board.isPublic && (
        <Button tone="quiet" icon={Globe} onPress={opening(PublicLinkDialog)}>
          Public
        </Button>
      )}
      {candidates.length > 0 && (
        <Button icon={Pin} onPress={add}>
          Pin a question
        </Button>
      )}
      {board.cards.length > 0 && (
        <Button icon={Move} onPress={onArrange}>
          Arrange
        </Button>
      )}
      <Menu
        trigger={<IconButton icon={Ellipsis} tone="plain" label="Board actions" />}
        entries={[
          { label: "Add a note", icon: StickyNote, onAction: opening(NoteDialog) },
          { label: "Digest", icon: Mail, onAction: opening(DigestDialog) },
          { label: "Public link", icon: Globe, onAction: opening(PublicLinkDialog) },
          { label: "Duplicate board", icon: CopyPlus, onAction: opening(DuplicateBoardDialog) },
          { label: "Rename board", icon: Pencil, onAction: opening(RenameBoardDialog) },
          { label: "Delete board", icon: Trash2, onAction: opening(DeleteBoardDialog) },
        ]}
      />
      {dialog}
    </>
  );
}

/** Gives the entries of a card's menu, and the dialog that they open. */
export function useCardEntries(
  board: Board,
): [dialog: ReactNode, entriesOf: (card: BoardCard) => (MenuEntry | false)[]] {
  const [dialog, open] = useDialog();
  const arrange = useSavedWrite("POST /api/boards/arrange");
  const unpin = useSavedWrite("POST /api/boards/unpin", () => toast("Unpinned. The question is still saved."));
  const places = board.cards.map(({ id }) => ({ id }));

  function entriesOf(card: BoardCard): (MenuEntry | false)[] {
    const index = places.findIndex(({ id }) => id === card.id);
    const moveTo = (position: number) => (): void => {
      const cards = places.toSpliced(index, 1).toSpliced(position, 0, places[index]);
      arrange.mutate({ id: board.id, cards, revision: board.revision }, TOAST_ON_ERROR);
    };
    const moves = [
      index > 0 && { label: "Move earlier", icon: ArrowLeft, onAction: moveTo(index - 1) },
      index < places.length - 1 && { label: "Move later", icon: ArrowRight, onAction: moveTo(index + 1) },
    ];
    if (!isNote(card)) {
      const onAction = (): void => unpin.mutate({ boardId: board.id, questionId: card.id }, TOAST_ON_ERROR);
      return [...moves, { label: "Unpin", icon: PinOff, onAction }];
    }
    const edit = (): void => open((close) => <NoteDialog board={board} note={card} onClose={close} />);
    const remove = (): void => open((close) => <DeleteNoteDialog board={board} note={card} onClose={close} />);
    return [
      { label: "Edit note", icon: Pencil, onAction: edit },
      ...moves,
      { label: "Delete note", icon: Trash2, onAction: remove },
    ];
  }

  return [dialog, entriesOf];
}
