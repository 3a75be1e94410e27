import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { EventTimes } from "../../../src/query/date-ranges.ts";
import type { Display, ReportInput } from "../../../src/query/report.ts";
import type { Download, ReportAnswer, ReportQuestion, Shown, ViewProps } from "../answers/view.ts";
import type { Counted } from "../api/units.ts";
import type { Names } from "../api/vocabulary.ts";
import type { BuilderProps } from "../builder/controls.tsx";
import type { StartingRange } from "../lib/date-ranges.ts";
import type { BucketSize } from "../lib/dates.ts";

export type KindName = ReportQuestion["kind"];

type QuestionOf<Name extends KindName> = Extract<ReportQuestion, { kind: Name }>;
type AnswerOf<Name extends KindName> = Extract<ReportAnswer, { query: { kind: Name } }>;

/** All that the dashboard knows of a kind of question. Its folder has one of these, in `kind.ts`. */
export interface ReportKind<Name extends KindName = KindName> {
  /** Of its page, and in the menu: "Funnels". */
  readonly title: string;
  /** Of one such question: "Funnel". */
  readonly label: string;
  readonly icon: LucideIcon;
  /** Labels by `display.chart`. The first is the default. */
  charts(counted: Counted): Readonly<Record<string, string>>;
  /** `null` for a kind that never splits its answer by time. */
  readonly buckets: Buckets<QuestionOf<Name>> | null;
  readonly Builder: ComponentType<BuilderProps<QuestionOf<Name>> & { display: Display }>;
  /** Stands above the answer, even an empty one. */
  readonly Header?: ComponentType<ViewProps<AnswerOf<Name>>>;
  readonly View: ComponentType<ViewProps<AnswerOf<Name>>>;
  readonly download: Download<AnswerOf<Name>>;
  /** The next questions that an answer raises. `data` says which dates have events. */
  followUps?(shown: Shown<AnswerOf<Name>>, data: EventTimes): FollowUp[];
  /** What its page opens with: something true of this project, to edit from. */
  firstReport(project: ProjectData): FirstReport<Name>;
  /** Sums the question up on a narrow screen, and is the name suggested for saving it. */
  nameOf(question: QuestionOf<Name>, counted: Counted): string;
  isEmpty(answer: AnswerOf<Name>): boolean;
}

export interface FollowUp {
  readonly label: string;
  readonly icon: LucideIcon;
  readonly path: string;
}

/** How a question holds the size of its buckets of time, which the bar above its answer sets. */
interface Buckets<Question> {
  readonly sizes: readonly BucketSize[];
  /** For a kind whose buckets are optional: the charts that draw them. Choosing any other takes the size away. */
  readonly charts?: readonly string[];
  sizeOf(question: Question): BucketSize | undefined;
  /** The changes that give a question this size. */
  withSize(size: BucketSize | undefined, question: Question): Partial<Question>;
}

/** The usual buckets: of any size, held in `interval`. */
export function intervalBuckets<Question extends { interval?: BucketSize }>(): Buckets<Question> {
  return {
    sizes: ["hour", "day", "week", "month", "quarter", "year"],
    sizeOf: ({ interval }) => interval,
    withSize: (interval) => ({ interval }) as Partial<Question>,
  };
}

/** The names in a project that has events, and the dates that a first report should cover. */
export interface ProjectData extends StartingRange {
  readonly vocabulary: Names;
}

export interface FirstReport<Name extends KindName> {
  readonly question: Extract<ReportInput["question"], { kind: Name }>;
  readonly display: Display;
  /** Shown in its place where the project seems to have nothing to ask about. `href` opens the report anyway. */
  readonly Fallback?: ComponentType<{ href: string }>;
}
