import type { BoardCard } from "../../../../src/library/saved/cards.ts";
import type { SavedQuestion } from "../../../../src/library/saved/documents.ts";

export interface ShownCard extends BoardCard {
  readonly title: string;
  /** Left out for a note. */
  readonly question?: SavedQuestion;
}
