import { CARD_SIZES } from "./limits.ts";

// The dashboard imports this file, so keep it light.

/** A saved question or a note, with its size on a board. */
export interface BoardCard {
  /** That of the saved question, or the note's own. */
  readonly id: string;
  /** Only a note has this. */
  readonly text?: string;
  /** In twelfths of the board. Left out: 6, and the last card fills its row. */
  readonly width?: number;
  /** From 1 to 3. Left out: 1. */
  readonly height?: number;
}

export const isNote = (card: BoardCard): card is BoardCard & { text: string } => card.text !== undefined;

export function sizeOf({ width, height }: BoardCard): { width: number; height: number } {
  return { width: width ?? CARD_SIZES.width.usual, height: height ?? CARD_SIZES.height.usual };
}

export function questionIdsOf(cards: readonly BoardCard[]): string[] {
  return cards.filter((card) => !isNote(card)).map(({ id }) => id);
}

/** The cards with just these questions, in this order. Notes keep their places, and new questions come last. */
export function withQuestions(cards: readonly BoardCard[], questionIds: readonly string[]): BoardCard[] {
  const waiting = questionIds.map((id) => cards.find((card) => card.id === id) ?? { id });
  const kept = cards.filter((card) => isNote(card) || questionIds.includes(card.id));
  return [...kept.map((card) => (isNote(card) ? card : (waiting.shift() as BoardCard))), ...waiting];
}

/** The cards that `places` lists come first, in its order and with any size that it gives. The others follow. */
export function arranged<Card extends BoardCard>(cards: readonly Card[], places: readonly BoardCard[]): Card[] {
  const placed = places.flatMap(({ id, width, height }) =>
    cards.flatMap((card) => (card.id === id ? { ...card, ...(width && { width }), ...(height && { height }) } : [])),
  );
  return [...placed, ...cards.filter((card) => !places.some(({ id }) => id === card.id))];
}
