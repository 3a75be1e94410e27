import { hashKey, type UseMutationResult, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useMemo, useRef } from "react";
import type { DefinitionsUpdate } from "../../../src/library/definitions.ts";
import type { Use } from "../../../src/query/definition-uses.ts";
import { Glossary } from "../../../src/query/definitions/glossary.ts";
import {
  DEFINITION_KINDS,
  type DefinitionKind,
  type DefinitionsInput,
  definitionsSchema,
} from "../../../src/query/definitions/schema.ts";
import { queryClient } from "./cache.ts";
import type { Output } from "./client.ts";
import { refreshAll, useCall, useRead, useSingleMutation } from "./hooks.ts";
import { useProject } from "./project.ts";

type Changed = Output<"POST /api/definitions/update">;
export type DefinitionsWrite = UseMutationResult<Changed, Error, DefinitionsUpdate>;

export function useDefinitions(): UseQueryResult<Output<"GET /api/definitions">> {
  return useRead("GET /api/definitions", {});
}

/** The project's definitions, for looking names up. `undefined` until they have come. */
export function useGlossary(): Glossary | undefined {
  const definitions = useDefinitions().data?.definitions;
  return useMemo(() => definitions && new Glossary(definitionsSchema.parse(definitions)), [definitions]);
}

const CHANGED_MEANWHILE = "Someone else has changed this since you opened it. Try again to replace their change.";

/**
 * Changes definitions, unless someone else has changed those same ones since the component was mounted. It refuses that
 * once, so that the user can go ahead knowingly. The project has one revision, which any other change moves too.
 */
export function useDefinitionsWrite(onDone: (changed: Changed) => void): DefinitionsWrite {
  const call = useCall();
  const shown = useDefinitions().data?.definitions;
  const seen = useRef(shown);
  seen.current ??= shown;
  return useSingleMutation({
    async mutationFn(update: DefinitionsUpdate) {
      const { definitions: latest, revision } = await call("GET /api/definitions", {});
      const before = seen.current ?? {};
      seen.current = latest;
      if (replacedBy(update, before) !== replacedBy(update, latest)) throw new Error(CHANGED_MEANWHILE);
      const changed = await call("POST /api/definitions/update", { definitions: update, revision });
      seen.current = changed.definitions;
      return changed;
    },
    async onSuccess(changed) {
      // The next screen must already know the new names. Answers may follow later.
      await queryClient.invalidateQueries({ predicate: ({ queryKey }) => queryKey[2] === "GET /api/definitions" });
      onDone(changed);
      void refreshAll();
    },
  });
}

/** The definitions that an update would replace, as text to compare. */
function replacedBy(update: DefinitionsUpdate, definitions: DefinitionsInput): string {
  const named = Object.values(DEFINITION_KINDS).map((field) =>
    Object.entries(definitions[field] ?? {}).filter(([name]) => Object.hasOwn(update[field] ?? {}, name)),
  );
  return hashKey([named.map(Object.fromEntries), update.leaveOut && (definitions.leaveOut ?? [])]);
}

/** What uses any of these names. It is never cached, since people decide by it. */
export function useUses(kind: DefinitionKind, names: readonly string[]): UseQueryResult<Use[]> {
  const call = useCall();
  return useQuery({
    queryKey: ["project", useProject().name, "uses", kind, names],
    async queryFn({ signal }) {
      const lists = await Promise.all(
        names.map((name) => call("GET /api/definitions/uses", { kind, name }, { signal })),
      );
      return [...new Map(lists.flat().map((use) => [hashKey([use]), use])).values()];
    },
    gcTime: 0,
    staleTime: 0,
  });
}
