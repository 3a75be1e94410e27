import { useMemo } from "react";
import type * as z from "zod";
import { validate } from "../../../src/model/validation.ts";
import { terseJson } from "../../../src/query/dashboard-paths.ts";
import { explain } from "./error-wording.ts";
import { editAddress, useHref, useLocation } from "./location.ts";

/** Like `useState`, but kept as JSON in the address. The value is `null` if absent, and an error if invalid. */
export function useAddressState<Value extends object>(
  schema: z.ZodType<Value>,
  name = "q",
): [Value | Error | null, (next: Value) => void] {
  const href = useHref();
  const { page, params } = useLocation();
  const text = params.get(name);
  const value = useMemo(() => {
    try {
      return text === null ? null : validate(schema, JSON.parse(text), "question");
    } catch (error) {
      return whyUnreadable(error);
    }
  }, [schema, text]);
  return [value, (next) => editAddress(href(page, { ...Object.fromEntries(params), [name]: terseJson(next) }))];
}

export function whyUnreadable(error: unknown): Error {
  return new Error(error instanceof SyntaxError ? "It seems to have been cut short." : explain(error));
}
