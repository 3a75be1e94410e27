import "./annotations.css";
import { MessageSquarePlus } from "lucide-react";
import { createContext, type ReactNode, use } from "react";
import { Button, Toolbar } from "react-aria-components";
import { type Annotation, isDate } from "../../../src/model/annotation.ts";
import { useAnnotationsNear } from "../api/annotations.ts";
import { useProject } from "../api/project.ts";
import { dateIn, formatClock, formatDate } from "../lib/dates.ts";
import type { Scales } from "./series.ts";
import { placeAnnotations, type TimeAxis } from "./time-axis.ts";

/** Some of a chart's positions, taken as one. */
export interface AnnotatedSpan {
  readonly times: TimeAxis;
  readonly isAdding: boolean;
}

/** Opens the dialog of a span's annotations. Where nothing provides it, charts neither read nor show any. */
export const AnnotationsContext = createContext<((span: AnnotatedSpan) => void) | null>(null);

export interface Annotated {
  readonly times: TimeAxis;
  readonly byPosition: ReadonlyMap<number, readonly Annotation[]>;
}

interface LayerProps {
  readonly annotated: Annotated;
  readonly scales: Scales;
  /** Where the plot ends, and its ticks begin. */
  readonly baseline: number;
}

/** Marks that would be closer than this are one mark. */
const MARK_PX = 24;
/** More lines would hide the values. */
const MOST_LINES = 12;
const MOST_TEXTS = 3;

export function useAnnotated(times: TimeAxis): Annotated {
  const { data = [] } = useAnnotationsNear({ start: times.edge(0), end: times.edge(times.count) });
  return { times, byPosition: placeAnnotations(data, times) };
}

export function formatAnnotationTime({ at }: Annotation, timezone: string): string {
  return isDate(at) ? formatDate(at) : `${formatDate(dateIn(timezone, at))}, ${formatClock(at, timezone).slice(0, 5)}`;
}

export function AnnotationLines({ annotated, scales, baseline, top }: LayerProps & { top: number }): ReactNode {
  const positions = [...annotated.byPosition.keys()];
  if (positions.length > MOST_LINES) return null;
  const path = positions.map((position) => `M${Math.round(scales.x(position)) + 0.5} ${top}V${baseline}`).join("");
  return path && <path className="annotation-lines" d={path} />;
}

/** For the tooltip. */
export function AnnotationTexts({ annotations = [] }: { annotations?: readonly Annotation[] }): ReactNode {
  return (
    annotations.length > 0 && (
      <div className="annotation-texts">
        {firstTexts(annotations, ({ text }) => text).map((text, i) => (
          <p key={String(i)} className="breakable">
            {text}
          </p>
        ))}
      </div>
    )
  );
}

export function AnnotationButtons({ annotated: { times, byPosition }, scales, baseline }: LayerProps): ReactNode {
  const show = use(AnnotationsContext);
  const { can } = useProject();
  const marks: { first: number; last: number; annotations: Annotation[] }[] = [];
  for (const [position, annotations] of byPosition) {
    const mark = marks.at(-1);
    if (mark && (position - mark.first) * scales.step < MARK_PX) {
      mark.last = position;
      mark.annotations.push(...annotations);
    } else marks.push({ first: position, last: position, annotations: [...annotations] });
  }
  const spanOf = (first: number, last: number): TimeAxis => ({
    timezone: times.timezone,
    count: 1,
    edge: (side) => times.edge(side === 0 ? first : last + 1),
  });
  if (marks.length === 0 && !can("analyst")) return null;
  return (
    <Toolbar className="annotation-buttons" aria-label="Annotations" style={{ top: baseline }}>
      {can("analyst") && (
        <Button
          className="annotate"
          aria-label="Annotate"
          onPress={() => show?.({ times: spanOf(0, times.count - 1), isAdding: true })}
        >
          <span title="Annotate">
            <MessageSquarePlus />
          </span>
        </Button>
      )}
      {marks.map(({ first, last, annotations }) => {
        const lines = firstTexts(annotations, (one) => `${formatAnnotationTime(one, times.timezone)}: ${one.text}`);
        return (
          <Button
            key={first}
            className="annotation-mark"
            style={{ left: scales.x(first) }}
            aria-label={lines.join("; ")}
            onPress={() => show?.({ times: spanOf(first, last), isAdding: false })}
          >
            <span title={lines.join("\n")} data-several={annotations.length > 1 || undefined} />
          </Button>
        );
      })}
    </Toolbar>
  );
}

function firstTexts(annotations: readonly Annotation[], describe: (annotation: Annotation) => string): string[] {
  const rest = annotations.length - MOST_TEXTS;
  return [...annotations.slice(0, MOST_TEXTS).map(describe), ...(rest > 0 ? [`and ${rest} more`] : [])];
}
