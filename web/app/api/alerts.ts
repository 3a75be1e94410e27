import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import type { Alert } from "../../../src/library/alerts/schema.ts";
import { SECOND_MS } from "../../../src/model/duration.ts";
import { queryClient } from "./cache.ts";
import type { Input, Output } from "./client.ts";
import { useCall, useRead, useSingleMutation } from "./hooks.ts";

const LIST = "GET /api/alerts";

export function useAlerts(): UseQueryResult<Alert[]> {
  return useRead(LIST, {}, { everyMs: 5 * SECOND_MS });
}

/** Only the alerts are read again, since no answer changes. */
export function useAlertWrite<At extends `POST /api/alerts/${"add" | "set" | "remove"}`>(
  route: At,
  onDone?: () => void,
): UseMutationResult<Output<At>, Error, Input<At>> {
  const call = useCall();
  return useSingleMutation({
    mutationFn: (input) => call(route, input),
    onSuccess: () => queryClient.invalidateQueries({ predicate: ({ queryKey }) => queryKey[2] === LIST }).then(onDone),
  });
}
