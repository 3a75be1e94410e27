import { useMemo } from "react";
import { Glossary } from "../../../src/query/definitions/glossary.ts";
import { definitionsSchema } from "../../../src/query/definitions/schema.ts";
import { useRead } from "./hooks.ts";

/** The project's definitions, for looking names up. `undefined` until they have come. */
export function useGlossary(): Glossary | undefined {
  const definitions = useRead("GET /api/definitions", {}).data?.definitions;
  return useMemo(() => definitions && new Glossary(definitionsSchema.parse(definitions)), [definitions]);
}
