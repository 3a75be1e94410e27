import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { type Call, useCall } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { type Names, readNames } from "../../api/vocabulary.ts";

/** What a page opens with, which `find` guesses from the project's events. It is not guessed again on refocus. */
export function useInitialGuess<Guess>(
  page: string,
  find: (names: Names, call: Call) => Promise<Guess>,
): UseQueryResult<Guess> {
  const call = useCall();
  return useQuery({
    queryKey: ["project", useProject().name, "initial guess", page],
    queryFn: async () => find(await readNames(call), call),
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
}
