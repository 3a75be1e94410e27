import { Bookmark, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Board, SavedQuestion } from "../../../../src/library/saved/documents.ts";
import type { SavedList } from "../../../../src/library/saved/saved.ts";
import { useProject } from "../../api/project.ts";
import { SearchField } from "../../forms/fields.tsx";
import { kindOf } from "../../kinds/table.ts";
import { Button } from "../../kit/button.tsx";
import { Card, Page } from "../../kit/layout.tsx";
import { useDialog } from "../../kit/overlays.tsx";
import { Empty } from "../../kit/states.tsx";
import { useHref } from "../../lib/location.ts";
import { BuilderLinks } from "../../reports/links.tsx";
import { pinnedTo } from "../../saved/hooks.ts";
import { NewBoardDialog } from "./board-dialogs.tsx";
import { SavedTable } from "./saved-table.tsx";
import { StarterBoard } from "./starter-board.tsx";

const NAMES_ON_A_TILE = 3;
const FEW_QUESTIONS = 10;

export function Overview(list: SavedList): ReactNode {
  const canEdit = useProject().can("analyst");
  const [dialog, open] = useDialog();
  const newBoard = (
    <Button icon={Plus} onPress={() => open((close) => <NewBoardDialog onClose={close} />)}>
      New board
    </Button>
  );
  return (
    <Page title="Boards" subtitle="The questions you come back to, side by side." actions={canEdit && newBoard}>
      {list.boards.length > 0 && (
        <ul className="board-tiles" aria-label="Boards">
          {list.boards.map((board) => (
            <BoardTile key={board.id} board={board} pinned={pinnedTo(board, list.questions)} />
          ))}
        </ul>
      )}
      {list.boards.length === 0 && canEdit && <StarterBoard />}
      <SavedQuestions {...list} />
      {dialog}
    </Page>
  );
}

function BoardTile({ board, pinned }: { board: Board; pinned: readonly SavedQuestion[] }): ReactNode {
  const href = useHref();
  return (
    <li className="card stack tight board-tile">
      <h2>
        <a href={href("boards", { id: board.id })}>{board.name}</a>
      </h2>
      {pinned.slice(0, NAMES_ON_A_TILE).map(({ id, name, report }) => {
        const { icon: Icon } = kindOf(report.question.kind);
        return (
          <p key={id} className="row muted">
            <Icon />
            <span className="clipped">{name}</span>
          </p>
        );
      })}
      {pinned.length > NAMES_ON_A_TILE && <p className="muted small">and {pinned.length - NAMES_ON_A_TILE} more</p>}
      {pinned.length === 0 && <p className="muted">Nothing pinned yet</p>}
    </li>
  );
}

function SavedQuestions({ questions, boards }: SavedList): ReactNode {
  const [search, setSearch] = useState("");
  const found = questions.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const searchField = (questions.length > FEW_QUESTIONS || search !== "") && (
    <SearchField label="Search by name" placeholder="Search" value={search} onChange={setSearch} />
  );
  return (
    <Card title="Saved questions" actions={searchField}>
      {found.length > 0 && <SavedTable questions={found} boards={boards} />}
      {found.length === 0 && (search === "" ? <NothingSaved /> : <p className="muted">No name contains that.</p>)}
    </Card>
  );
}

function NothingSaved(): ReactNode {
  const canEdit = useProject().can("analyst");
  return (
    <Empty icon={Bookmark} title="Nothing is saved yet" action={<BuilderLinks />}>
      {canEdit
        ? "Build a question and press Save. It is then here for everyone in the project."
        : "What your team saves will be here. To share a question of your own, send its address."}
    </Empty>
  );
}
