import type { KeyboardEvent, PointerEvent, ReactNode } from "react";
import { useRef } from "react";

interface SizeHandleProps {
  readonly axis: "x" | "y";
  readonly label: string;
  readonly value: number;
  readonly least: number;
  readonly most: number;
  describe(value: number): string;
  /** The value on screen, and how far the pointer moves for each step. */
  measure(handle: Element): { start: number; stepPx: number };
  onChange(value: number): void;
}

/** A card's edge. To a screen reader it is a slider, which says each new size. */
export function SizeHandle({
  axis,
  label,
  value,
  least,
  most,
  describe,
  measure,
  onChange,
}: SizeHandleProps): ReactNode {
  const drag = useRef<{ from: number; start: number; stepPx: number }>(null);
  const placeOf = ({ pageX, pageY }: PointerEvent): number => (axis === "x" ? pageX : pageY);
  const set = (next: number): void => onChange(Math.max(least, Math.min(most, next)));

  function onKeyDown(event: KeyboardEvent): void {
    const { start } = measure(event.currentTarget);
    // The edge goes the way of the arrow, so Down makes a card taller.
    const values = { ArrowLeft: start - 1, ArrowUp: start - 1, ArrowRight: start + 1, ArrowDown: start + 1 };
    const next = ({ ...values, Home: least, End: most } as Record<string, number | undefined>)[event.key];
    if (next === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    set(next);
  }

  function onPointerDown(event: PointerEvent): void {
    // Otherwise the whole card would be dragged.
    event.preventDefault();
    event.stopPropagation();
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { from: placeOf(event), ...measure(event.currentTarget) };
  }

  function onPointerMove(event: PointerEvent): void {
    if (!drag.current) return;
    const { from, start, stepPx } = drag.current;
    set(start + Math.round((placeOf(event) - from) / stepPx));
  }

  return (
    <div
      className={`size-handle ${axis}`}
      role="slider"
      tabIndex={0}
      title={describe(value)}
      aria-label={label}
      aria-orientation={axis === "x" ? "horizontal" : "vertical"}
      aria-valuemin={least}
      aria-valuemax={most}
      aria-valuenow={value}
      aria-valuetext={describe(value)}
      {...{ onKeyDown, onPointerDown, onPointerMove }}
      onLostPointerCapture={() => (drag.current = null)}
    />
  );
}
