import "./controls.css";
import { ChevronRight, Plus, X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Button as AriaButton } from "react-aria-components";
import type { Display } from "../../../src/query/report.ts";
import { IconButton } from "../kit/button.tsx";

export interface EditorProps<Value> {
  readonly value: Value;
  onChange(value: Value): void;
}

export interface BuilderProps<Question> {
  readonly question: Question;
  /** `display` changes how the answer is shown, in the same step of the history. */
  edit(changes: Partial<Question>, display?: Display): void;
}

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  const id = useId();
  return (
    <fieldset className="builder-section" aria-labelledby={id}>
      <h2 id={id}>{title}</h2>
      {children}
    </fieldset>
  );
}

/** Folds away options that few questions need. It opens once one is in use, also if Back or Forward brought that. */
export function MoreOptions({ isInUse, children }: { isInUse: boolean; children: ReactNode }): ReactNode {
  const [wasInUse, setWasInUse] = useState(isInUse);
  if (isInUse && !wasInUse) setWasInUse(true);
  return (
    <details className="more-options" open={wasInUse}>
      <summary>
        <ChevronRight />
        More options
      </summary>
      <div className="builder-section">{children}</div>
    </details>
  );
}

export function AddButton({ children, onPress }: { children: string; onPress?(): void }): ReactNode {
  return (
    <AriaButton className="add" onPress={onPress}>
      <Plus />
      {children}
    </AriaButton>
  );
}

/** A button that shows a value and opens its picker. `label` names the field for screen readers. */
export function Chip({ label, text, isUnset }: { label: string; text: string; isUnset?: boolean }): ReactNode {
  return (
    <AriaButton className={isUnset ? "chip unset" : "chip"} aria-label={`${label}: ${text}`}>
      <span className="clipped" title={text}>
        {text}
      </span>
    </AriaButton>
  );
}

/** An option that was turned on from a menu. It stays in view, with any control of its own, until it is removed. */
export function Setting({
  label,
  onRemove,
  children,
}: {
  label: string;
  onRemove?(): void;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="control-row setting">
      <span>{label}</span>
      {children}
      {onRemove && <IconButton icon={X} label={`Remove “${label}”`} onPress={onRemove} />}
    </div>
  );
}
