import type { ReactElement, ReactNode } from "react";
import { useGlossary } from "../api/definitions.ts";
import { FilteredList } from "../forms/search-list.tsx";
import { Flyout } from "../kit/overlays.tsx";

interface SegmentPickerProps {
  readonly trigger: ReactElement;
  readonly chosen: readonly string[];
  onPick(segment: string): void;
}

export function SegmentPicker({ trigger, chosen, onPick }: SegmentPickerProps): ReactNode {
  const segments = useGlossary()?.segments ?? [];
  return (
    <Flyout label="Choose a segment" trigger={trigger}>
      {(close) => (
        <FilteredList
          label="Search segments"
          suggestions={[...segments].map(([name, { description }]) => ({
            ...{ id: name, label: name, description, isChosen: chosen.includes(name) },
            onPick() {
              close();
              onPick(name);
            },
          }))}
        />
      )}
    </Flyout>
  );
}
