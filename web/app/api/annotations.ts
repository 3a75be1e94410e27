import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import type { Annotation } from "../../../src/model/annotation.ts";
import { addDays, Calendar, type Range } from "../../../src/model/calendar.ts";
import { queryClient } from "./cache.ts";
import type { Input, Output } from "./client.ts";
import { useCall, useRead, useSingleMutation } from "./hooks.ts";

const LIST = "GET /api/annotations";

/** The annotations of a span of time, and of the days beside it, since a chart's zone may not be the project's. */
export function useAnnotationsNear({ start, end }: Range): UseQueryResult<Annotation[]> {
  const [first, last] = [start, end].map((time) => new Calendar("UTC").dateOf(time));
  return useRead(LIST, { from: addDays(first, -1), to: addDays(last, 1) }, { keepsLast: true });
}

/** Only the annotations are read again, since no answer changes. */
export function useAnnotationWrite<At extends `POST /api/annotations/${"add" | "change" | "remove"}`>(
  route: At,
  onDone: () => void,
): UseMutationResult<Output<At>, Error, Input<At>> {
  const call = useCall();
  return useSingleMutation({
    mutationFn: (input) => call(route, input),
    onSuccess: () => queryClient.invalidateQueries({ predicate: ({ queryKey }) => queryKey[2] === LIST }).then(onDone),
  });
}
