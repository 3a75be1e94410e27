import { ArrowLeft, ArrowRight, Ellipsis, LayoutDashboard, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Board, SavedQuestion } from "../../../../src/library/saved/documents.ts";
import { useProject } from "../../api/project.ts";
import { Button, IconButton } from "../../kit/button.tsx";
import { Page } from "../../kit/layout.tsx";
import { Menu, type MenuEntry, useDialog } from "../../kit/overlays.tsx";
import { Empty } from "../../kit/states.tsx";
import { TOAST_ON_ERROR, toast } from "../../kit/toasts.tsx";
import { useHref } from "../../lib/location.ts";
import { BuilderLinks } from "../../reports/links.tsx";
import { ReportCard } from "../../reports/report-card.tsx";
import { pinnedTo, useSavedWrite } from "../../saved/hooks.ts";
import { AddQuestionDialog, DeleteBoardDialog, RenameBoardDialog } from "./board-dialogs.tsx";

interface BoardProps {
  readonly board: Board;
  /** All of the project's. */
  readonly questions: readonly SavedQuestion[];
}

export function BoardView({ board, questions }: BoardProps): ReactNode {
  const canEdit = useProject().can("analyst");
  const href = useHref();
  return (
    <Page
      title={board.name}
      subtitle={<a href={href("boards")}>All boards</a>}
      actions={canEdit && <BoardActions board={board} questions={questions} />}
    >
      {board.questionIds.length > 0 ? (
        <Cards board={board} questions={questions} />
      ) : (
        <div className="card">
          <Empty icon={LayoutDashboard} title="Nothing pinned yet" action={canEdit && <BuilderLinks />}>
            {canEdit && "Build a question, and choose this board when you save it."}
          </Empty>
        </div>
      )}
    </Page>
  );
}

function BoardActions({ board, questions }: BoardProps): ReactNode {
  const [dialog, open] = useDialog();
  const candidates = questions.filter(({ id }) => !board.questionIds.includes(id));
  const add = (): void => open((close) => <AddQuestionDialog board={board} candidates={candidates} onClose={close} />);
  const rename = (): void => open((close) => <RenameBoardDialog board={board} onClose={close} />);
  const remove = (): void => open((close) => <DeleteBoardDialog board={board} onClose={close} />);
  return (
    <>
      {candidates.length > 0 && (
        <Button icon={Pin} onPress={add}>
          Pin a question
        </Button>
      )}
      <Menu
        trigger={<IconButton icon={Ellipsis} tone="plain" label="Board actions" />}
        entries={[
          { label: "Rename board", icon: Pencil, onAction: rename },
          { label: "Delete board", icon: Trash2, onAction: remove },
        ]}
      />
      {dialog}
    </>
  );
}

function Cards({ board, questions }: BoardProps): ReactNode {
  const canEdit = useProject().can("analyst");
  const move = useSavedWrite("POST /api/boards/move");
  const unpin = useSavedWrite("POST /api/boards/unpin", () => toast("Unpinned. The question is still saved."));
  const pinned = pinnedTo(board, questions);
  const entriesFor = (questionId: string, index: number): (MenuEntry | false)[] => {
    const pin = { boardId: board.id, questionId };
    const moveTo = (position: number): void =>
      move.mutate({ ...pin, position, revision: board.revision }, TOAST_ON_ERROR);
    return [
      index > 0 && { label: "Move earlier", icon: ArrowLeft, onAction: () => moveTo(index - 1) },
      index < pinned.length - 1 && { label: "Move later", icon: ArrowRight, onAction: () => moveTo(index + 1) },
      { label: "Unpin", icon: PinOff, onAction: () => unpin.mutate(pin, TOAST_ON_ERROR) },
    ];
  };
  return (
    <div className="board-grid">
      {pinned.map(({ id, name, report, revision }, index) => (
        <ReportCard
          key={id}
          title={name}
          report={report}
          origin={{ id, revision }}
          entries={canEdit ? entriesFor(id, index) : []}
        />
      ))}
    </div>
  );
}
