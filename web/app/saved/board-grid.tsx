import "./board-grid.css";
import type { CSSProperties, ReactNode } from "react";
import { type BoardCard, sizeOf } from "../../../src/library/saved/cards.ts";
import { ExtraHeight } from "../charts/extra-height.ts";

/** What each step of a card's height adds. */
export const HEIGHT_STEP_PX = 160;

/** The class and the style of what holds a card in a `board-grid`. */
export function cellLook(card: BoardCard): { className: string; style: CSSProperties } {
  const { width, height } = sizeOf(card);
  return {
    className: card.width === undefined ? "board-cell unsized" : "board-cell",
    style: { "--columns": width, "--extra": `${(height - 1) * HEIGHT_STEP_PX}px` } as CSSProperties,
  };
}

export function AtHeightOf({ card, children }: { card: BoardCard; children: ReactNode }): ReactNode {
  return <ExtraHeight value={(sizeOf(card).height - 1) * HEIGHT_STEP_PX}>{children}</ExtraHeight>;
}

export function BoardGrid<Card extends BoardCard>({
  cards,
  children,
}: {
  cards: readonly Card[];
  children(card: Card, index: number): ReactNode;
}): ReactNode {
  return (
    <div className="board-grid">
      {cards.map((card, index) => (
        <div key={card.id} {...cellLook(card)}>
          <AtHeightOf card={card}>{children(card, index)}</AtHeightOf>
        </div>
      ))}
    </div>
  );
}

const TITLE_LENGTH = 40;

/** What to call a note: its first words. */
export function noteTitle(text: string): string {
  const letters = [...text.split("\n")[0].trim()];
  return `Note: ${letters.slice(0, TITLE_LENGTH).join("")}${letters.length > TITLE_LENGTH ? "…" : ""}`;
}

export function NoteCard({ text, menu }: { text: string; menu?: ReactNode }): ReactNode {
  return (
    <section className="card board-note" aria-label={noteTitle(text)}>
      <p className="breakable">{text}</p>
      {menu}
    </section>
  );
}
