import { GripVertical } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button as AriaButton, DropIndicator, GridList, GridListItem, useDragAndDrop } from "react-aria-components";
import { arranged, type BoardCard, sizeOf } from "../../../../src/library/saved/cards.ts";
import type { Board } from "../../../../src/library/saved/documents.ts";
import { CARD_SIZES } from "../../../../src/library/saved/limits.ts";
import { ErrorNotice } from "../../forms/field-errors.tsx";
import { Button } from "../../kit/button.tsx";
import { useLeaveWarning } from "../../lib/location.ts";
import { AtHeightOf, cellLook, HEIGHT_STEP_PX } from "../../saved/board-grid.tsx";
import { useExpectedRevision, useSavedWrite } from "../../saved/hooks.ts";
import type { ShownCard } from "./shown-card.ts";
import { SizeHandle } from "./size-handle.tsx";

interface ArrangingProps {
  readonly board: Board;
  readonly cards: readonly ShownCard[];
  draw(card: ShownCard): ReactNode;
  onClose(): void;
}

const HEIGHT_NAMES = ["Normal", "Tall", "Very tall"];

/** A board whose cards can be dragged and sized. Nothing is saved before the end. */
export function Arranging({ board, cards: stored, draw, onClose }: ArrangingProps): ReactNode {
  const [places, setPlaces] = useState<readonly BoardCard[]>([]);
  const [news, announce] = useState("");
  const cards = arranged(stored, places);
  const save = useSavedWrite("POST /api/boards/arrange", onClose);
  const target = useExpectedRevision(board, save.error);
  useLeaveWarning(places.length > 0 ? "Leave without saving the layout?" : undefined);
  const placesOf = (all: readonly BoardCard[]): BoardCard[] =>
    all.map(({ id, width, height }) => ({ id, width, height }));
  const resize = (id: string, size: Pick<BoardCard, "width" | "height">): void =>
    setPlaces(placesOf(cards.map((card) => (card.id === id ? { ...card, ...size } : card))));

  const { dragAndDropHooks } = useDragAndDrop({
    getItems: (keys) => cards.filter(({ id }) => keys.has(id)).map(({ title }) => ({ "text/plain": title })),
    onReorder({ keys, target: { key, dropPosition } }) {
      const moved = cards.find(({ id }) => keys.has(id));
      if (!moved || moved.id === key) return;
      const others = cards.filter((card) => card !== moved);
      const position = others.findIndex(({ id }) => id === key) + (dropPosition === "after" ? 1 : 0);
      setPlaces(placesOf(others.toSpliced(position, 0, moved)));
      announce(`${moved.title} is now card ${position + 1} of ${cards.length}.`);
    },
    renderDropIndicator: (at) => <DropIndicator target={at} className="drop-indicator" />,
  });

  return (
    <>
      <div className="card row spread arranging-bar">
        <p className="muted">
          Drag a card to move it, or its edge to size it. By keyboard, press Enter on its grip, or the arrows on an
          edge.
        </p>
        <div className="row">
          <Button onPress={onClose}>Cancel</Button>
          <Button
            tone="primary"
            isPending={save.isPending}
            onPress={() => (places.length > 0 ? save.mutate({ ...target, cards: placesOf(cards) }) : onClose())}
          >
            Save layout
          </Button>
        </div>
        <ErrorNotice error={save.error} />
      </div>
      <p className="visually-hidden" role="status">
        {news}
      </p>
      <GridList className="board-grid arranging" aria-label="Cards" layout="grid" dragAndDropHooks={dragAndDropHooks}>
        {cards.map((card) => (
          <GridListItem key={card.id} id={card.id} textValue={card.title} {...cellLook(card)}>
            <div className="arranged-card" inert>
              <AtHeightOf card={card}>{draw(card)}</AtHeightOf>
            </div>
            <AriaButton slot="drag" className="button icon quiet grip">
              <GripVertical />
            </AriaButton>
            <SizeHandle
              axis="x"
              label={`Width of ${card.title}`}
              {...CARD_SIZES.width}
              value={sizeOf(card).width}
              describe={(width) => `${width} of ${CARD_SIZES.width.most} columns`}
              measure={columnsAt}
              onChange={(width) => resize(card.id, { width })}
            />
            <SizeHandle
              axis="y"
              label={`Height of ${card.title}`}
              {...CARD_SIZES.height}
              value={sizeOf(card).height}
              describe={(height) => HEIGHT_NAMES[height - 1]}
              measure={() => ({ start: sizeOf(card).height, stepPx: HEIGHT_STEP_PX })}
              onChange={(height) => resize(card.id, { height })}
            />
          </GridListItem>
        ))}
      </GridList>
    </>
  );
}

/** Measured, since a last card that has no width of its own fills its row. */
function columnsAt(handle: Element): { start: number; stepPx: number } {
  const widthOf = (selector: string): number => handle.closest(selector)?.clientWidth ?? 0;
  const stepPx = widthOf(".board-grid") / CARD_SIZES.width.most;
  return { start: Math.round(widthOf(".board-cell") / stepPx), stepPx };
}
