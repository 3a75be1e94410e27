import type { ReactNode } from "react";
import type { Answer } from "../../../src/query/ask.ts";
import { Button } from "../kit/button.tsx";
import { shareEntries } from "./share.ts";

interface AnswerFootProps {
  readonly answer: Answer;
  readonly previous?: Answer;
  /** It answers an earlier question, so it cannot be shared. */
  readonly isStale?: boolean;
  readonly children: ReactNode;
}

/** A note under an answer, and the ways to share it. */
export function AnswerFoot({ answer, previous, isStale, children }: AnswerFootProps): ReactNode {
  return (
    <div className="row spread answer-foot">
      <p className="muted small">{children}</p>
      <div className="row">
        {shareEntries(answer, previous).map(({ label, icon, onAction }) => (
          <Button key={label} tone="quiet" icon={icon} isDisabled={isStale} onPress={onAction}>
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}
