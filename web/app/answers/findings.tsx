import "./findings.css";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { formatNumber } from "../lib/format.ts";

// The parts that drivers and the causes of a change share.

/** The finding in one sentence, and under it what it rests on. */
export function Lead({ sentence, children }: { sentence: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack tight">
      <p className="lead-sentence">{sentence}</p>
      <p className="muted lead-note">{children}</p>
    </div>
  );
}

/** Folds away the findings that are not significant. */
export function SetApart({ count, children }: { count: number; children: ReactNode }): ReactNode {
  return (
    count > 0 && (
      <details className="more-options">
        <summary>
          <ChevronRight />
          {formatNumber(count)} that could be chance
        </summary>
        {children}
      </details>
    )
  );
}
