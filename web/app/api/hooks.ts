import {
  hashKey,
  keepPreviousData,
  type UseMutationOptions,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useRef } from "react";
import type { Answer, Question } from "../../../src/query/ask.ts";
import { queryClient } from "./cache.ts";
import { type CallOptions, type Input, type Output, type Route, request } from "./client.ts";
import { useProject } from "./project.ts";

export type Call = <At extends Route>(route: At, input: Input<At>, options?: CallOptions) => Promise<Output<At>>;

export interface ReadOptions {
  readonly enabled?: boolean;
  /** Reads again this often while the page is in view. */
  readonly everyMs?: number;
  /** Shows the last result until that of a new input arrives. */
  readonly keepsLast?: boolean;
}

/** Calls the API for the open project. */
export function useCall(): Call {
  const { name: project } = useProject();
  return (route, input, options) => request(route, input, { project, ...options });
}

/** Reads from the API, through the cache. The request is cancelled if its input changes or its component unmounts. */
export function useRead<At extends Route>(
  route: At,
  input: Input<At>,
  { enabled, everyMs, keepsLast }: ReadOptions = {},
): UseQueryResult<Output<At>> {
  const { name: project, isPublic } = useProject();
  return useQuery({
    queryKey: [isPublic ? "public" : "project", project, route, input],
    queryFn: ({ signal }) => request<Output<At>>(route, input, { project, signal }),
    enabled: isPublic ? false : enabled,
    refetchInterval: everyMs,
    placeholderData: keepsLast ? keepPreviousData : undefined,
  });
}

/** What a change would do, read once for each mount: a cached result may be stale, and a refresh could go unnoticed. */
export function useDryRun<At extends Route>(route: At, input: Input<At>): UseQueryResult<Output<At>> {
  const call = useCall();
  return useQuery({
    queryKey: ["dry run", route, input],
    queryFn: ({ signal }) => call(route, input, { signal }),
    gcTime: 0,
    staleTime: "static",
  });
}

export function useAnswer<const Q extends Question>(question: Q, options?: ReadOptions): UseQueryResult<Answer<Q>> {
  return useRead("POST /api/query", question, options) as UseQueryResult<Answer<Q>>;
}

/** A mutation that ignores a repeat while the first is pending. `isPending` changes too late to stop a double click. */
export function useSingleMutation<Result, Given = void>(
  options: Omit<UseMutationOptions<Result, Error, Given>, "onSettled">,
): UseMutationResult<Result, Error, Given> {
  const pending = useRef(new Set<string>()).current;
  const mutation = useMutation({ ...options, onSettled: (_, __, input) => pending.delete(hashKey([input])) });
  const mutate: typeof mutation.mutate = (...call) => {
    const key = hashKey([call[0]]);
    if (pending.has(key)) return;
    pending.add(key);
    mutation.mutate(...call);
  };
  return { ...mutation, mutate };
}

/** Changes something through the API, and then reads everything on screen again. */
export function useWrite<At extends Route>(route: At): UseMutationResult<Output<At>, Error, Input<At>> {
  const call = useCall();
  return useSingleMutation({ mutationFn: (input) => call(route, input), onSuccess: () => void refreshAll() });
}

export function refreshAll(): Promise<void> {
  return queryClient.invalidateQueries();
}
