import type { ComponentType, ReactNode } from "react";
import type { Vocabulary } from "../../../../../src/library/project.ts";
import type { Glossary } from "../../../../../src/query/definitions/glossary.ts";
import { useGlossary } from "../../../api/definitions.ts";
import { useNames, useVocabulary } from "../../../api/vocabulary.ts";
import { Loaded } from "../../../kit/states.tsx";

export interface NamesProps {
  readonly vocabulary: Vocabulary;
  readonly glossary: Glossary;
}

/** Waits for both the stored names and their definitions. */
export function LoadedNames({ view: View }: { view: ComponentType<NamesProps> }): ReactNode {
  const [vocabulary, glossary] = [useVocabulary().data, useGlossary()];
  return (
    <Loaded query={useNames()} height="16rem">
      {() => vocabulary && glossary && <View vocabulary={vocabulary} glossary={glossary} />}
    </Loaded>
  );
}
