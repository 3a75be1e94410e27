import { createContext, type ReactNode, use, useId, useLayoutEffect, useState } from "react";
import { Notice } from "../kit/states.tsx";
import { explain, explainAtField, ownPath } from "../lib/error-wording.ts";

type Refused = Error & { readonly path?: string };

interface Scope {
  readonly error: Refused | null;
  /** The error that one of the fields has taken as its own. */
  readonly taken: Error | null;
  take(error: Error | null): void;
}

const ScopeContext = createContext<Scope>({ error: null, taken: null, take() {} });

/** Hands a request's error to the field, among its children, that has the error's `path`. */
export function FieldErrors({ error, children }: { error: Error | null; children: ReactNode }): ReactNode {
  const [taken, take] = useState<Error | null>(null);
  return <ScopeContext value={{ error, taken, take }}>{children}</ScopeContext>;
}

/** The server's error about the field at `path`, until the field's value changes. `id` is that of its element. */
export function useFieldError(path: string | undefined, value: unknown, id: string): string | undefined {
  const { error, take } = use(ScopeContext);
  const own = error?.path !== undefined && ownPath(error.path) === path ? error : null;
  const [refused, setRefused] = useState({ own, value });
  if (refused.own !== own) setRefused({ own, value });
  useLayoutEffect(() => {
    if (!own) return;
    take(own);
    const element = document.getElementById(id);
    element?.closest("details")?.toggleAttribute("open", true);
    // Only in a form: a builder sends a request at every edit, and would keep moving the focus.
    if (element?.closest("form")) element.focus();
    return () => take(null);
  }, [own, take, id]);
  return own && refused.value === value ? explainAtField(own) : undefined;
}

/** The request's error, for a field that can tell by its message whether it is meant. */
export function useRequestError(): Error | null {
  return use(ScopeContext).error;
}

/** The place for an error about something that is no single field, such as a list or a picker. */
export function FieldError({ path, value }: { path: string; value?: unknown }): ReactNode {
  const id = useId();
  const problem = useFieldError(path, value, id);
  return (
    problem && (
      <p id={id} className="field-error small" role="alert" tabIndex={-1}>
        {problem}
      </p>
    )
  );
}

/** Shows a request's error, unless one of the fields already shows it. */
export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  const isAtField = use(ScopeContext).taken === error;
  return error && !isAtField && <Notice tone="bad">{explain(error)}</Notice>;
}
