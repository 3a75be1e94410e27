import { type ReactNode, useState } from "react";

type Render = (close: () => void) => ReactNode;

/** A place for one dialog at a time, and the way to open one there. */
export function useDialog(): [dialog: ReactNode, open: (render: Render) => void] {
  const [opened, setOpened] = useState<{ render: Render } | null>(null);
  return [opened?.render(() => setOpened(null)), (render) => setOpened({ render })];
}
