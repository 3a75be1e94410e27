import { counted } from "./text.ts";

export interface ProjectCounts {
  readonly events: number;
  readonly people: number;
  readonly imports: number;
  readonly savedQuestions: number;
  readonly boards: number;
  readonly experiments: number;
}

/** In words, for the command line and the dashboard. The events always show, and the rest where there are any. */
export function listCounts({ events, people, imports, savedQuestions, boards, experiments }: ProjectCounts): string[] {
  const others: Parameters<typeof counted>[] = [
    [people, "person", "people"],
    [imports, "import"],
    [savedQuestions, "saved question"],
    [boards, "board"],
    [experiments, "experiment"],
  ];
  return [counted(events, "event"), ...others.filter(([count]) => count > 0).map((words) => counted(...words))];
}
