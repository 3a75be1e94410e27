import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ANNOTATION_LIMITS, type Annotation, isDate } from "../../../src/model/annotation.ts";
import { useAnnotationWrite } from "../api/annotations.ts";
import { useProject } from "../api/project.ts";
import { type AnnotatedSpan, AnnotationsContext, formatAnnotationTime, useAnnotated } from "../charts/annotations.tsx";
import { TextField } from "../forms/fields.tsx";
import { FormDialog } from "../forms/form.tsx";
import { Button, IconButton } from "../kit/button.tsx";
import { MadeBy } from "../kit/made-by.tsx";
import { Dialog } from "../kit/overlays.tsx";
import { useShowMore } from "../kit/show-more.tsx";
import { toast } from "../kit/toasts.tsx";
import { dateIn, wallTime } from "../lib/dates.ts";

const SHOWN_AT_FIRST = 20;

/** Has the charts among its children show annotations, and holds the dialog that they open. */
export function WithAnnotations({ children }: { children: ReactNode }): ReactNode {
  const [span, show] = useState<AnnotatedSpan | null>(null);
  return (
    <AnnotationsContext value={show}>
      {children}
      {span && <AnnotationsDialog {...span} onClose={() => show(null)} />}
    </AnnotationsContext>
  );
}

type Step = { readonly to: "list" | "add" } | { readonly to: "edit" | "delete"; readonly annotation: Annotation };

function AnnotationsDialog({ times, isAdding, onClose }: AnnotatedSpan & { onClose(): void }): ReactNode {
  const { can } = useProject();
  const [step, go] = useState<Step>({ to: isAdding ? "add" : "list" });
  const [shown, more] = useShowMore(useAnnotated(times).byPosition.get(0) ?? [], SHOWN_AT_FIRST);
  if (step.to === "delete") return <DeleteDialog annotation={step.annotation} onClose={onClose} />;
  if (step.to === "edit") return <EditDialog annotation={step.annotation} onClose={onClose} />;
  if (step.to === "add") {
    const nearestToNow = Math.max(times.edge(0), Math.min(Date.now(), times.edge(1) - 1));
    return <AddDialog date={dateIn(times.timezone, nearestToNow)} onClose={onClose} />;
  }
  return (
    <Dialog title="Annotations" onClose={onClose}>
      <ul className="stack">
        {shown.map((annotation) => (
          <li key={annotation.id} className="card-head">
            <div>
              <p className="breakable">{annotation.text}</p>
              <p className="muted small">{formatAnnotationTime(annotation, times.timezone)}</p>
              <p className="small">
                <MadeBy of={annotation} />
              </p>
            </div>
            {can("analyst") && (
              <div className="row">
                <IconButton
                  icon={Pencil}
                  label={`Edit ${annotation.text}`}
                  onPress={() => go({ to: "edit", annotation })}
                />
                <IconButton
                  icon={Trash2}
                  label={`Delete ${annotation.text}`}
                  onPress={() => go({ to: "delete", annotation })}
                />
              </div>
            )}
          </li>
        ))}
      </ul>
      {more}
      {can("analyst") && (
        <div className="row">
          <Button icon={Plus} onPress={() => go({ to: "add" })}>
            Add another
          </Button>
        </div>
      )}
    </Dialog>
  );
}

interface Draft {
  readonly text: string;
  readonly date: string;
  /** `14:30`, or empty for the whole day. */
  readonly clock: string;
}

const atOf = ({ date, clock }: Draft): string => (clock === "" ? date : `${date}T${clock}`);

function AddDialog({ date, onClose }: { date: string; onClose(): void }): ReactNode {
  const [draft, setDraft] = useState<Draft>({ text: "", date, clock: "" });
  const add = useAnnotationWrite("POST /api/annotations/add", () => {
    toast("Added the annotation.");
    onClose();
  });
  const submit = (): void => add.mutate({ text: draft.text, at: atOf(draft) });
  return (
    <FormDialog title="Add an annotation" action="Add" change={add} onSubmit={submit} onClose={onClose}>
      <Fields value={draft} onChange={setDraft} />
    </FormDialog>
  );
}

function EditDialog({ annotation: { id, text, at }, onClose }: { annotation: Annotation; onClose(): void }): ReactNode {
  const { timezone } = useProject();
  const shownAt = isDate(at) ? at : wallTime(Date.parse(at), timezone);
  const [draft, setDraft] = useState<Draft>({ text, date: shownAt.slice(0, 10), clock: shownAt.slice(11) });
  const change = useAnnotationWrite("POST /api/annotations/change", onClose);
  // The fields have no seconds, so a time that was left alone is not sent.
  const submit = (): void =>
    change.mutate({ id, text: draft.text, at: atOf(draft) === shownAt ? undefined : atOf(draft) });
  return (
    <FormDialog title="Edit annotation" action="Save" change={change} onSubmit={submit} onClose={onClose}>
      <Fields value={draft} onChange={setDraft} />
    </FormDialog>
  );
}

function Fields({ value, onChange }: { value: Draft; onChange(draft: Draft): void }): ReactNode {
  const { timezone } = useProject();
  return (
    <>
      <TextField
        label="What happened"
        path="text"
        hint="Everyone in the project sees it, on every chart over time."
        autoFocus
        required
        maxLength={ANNOTATION_LIMITS.textLength}
        value={value.text}
        onChange={(text) => onChange({ ...value, text })}
      />
      <TextField
        label="Date"
        path="at"
        type="date"
        required
        value={value.date}
        onChange={(date) => onChange({ ...value, date })}
      />
      <TextField
        label="Time"
        hint={`In ${timezone}. Leave it empty to mark the day.`}
        type="time"
        value={value.clock}
        onChange={(clock) => onChange({ ...value, clock })}
      />
    </>
  );
}

function DeleteDialog({ annotation: { id, text }, onClose }: { annotation: Annotation; onClose(): void }): ReactNode {
  const remove = useAnnotationWrite("POST /api/annotations/remove", onClose);
  return (
    <FormDialog
      title="Delete annotation"
      action="Delete"
      isDangerous
      change={remove}
      onSubmit={() => remove.mutate({ id })}
      onClose={onClose}
    >
      <p className="breakable">“{text}” will be deleted from every chart, for everyone.</p>
    </FormDialog>
  );
}
