import { useMemo } from "react";
import type * as z from "zod";
import { validate } from "../../../../src/model/validation.ts";
import { navigate, useHref, useLocation } from "../../lib/location.ts";
import { terseJson, whyUnreadable } from "../../questions/report-href.ts";

/** What the address holds as `q`, or why it cannot be read; `null` if it has none. And the way to put another there. */
export function useAddressed<Value extends object>(
  schema: z.ZodType<Value>,
): [Value | Error | null, (next: Value) => void] {
  const href = useHref();
  const { page, params } = useLocation();
  const text = params.get("q");
  const value = useMemo(() => {
    try {
      return text === null ? null : validate(schema, JSON.parse(text), "question");
    } catch (error) {
      return whyUnreadable(error);
    }
  }, [schema, text]);
  return [
    value,
    (next) => navigate(href(page, { ...Object.fromEntries(params), q: terseJson(next) }), { replace: true }),
  ];
}
