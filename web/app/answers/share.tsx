import "./share.css";
import { Download, Ellipsis, Terminal } from "lucide-react";
import type { ReactNode } from "react";
import type { Answer } from "../../../src/query/ask.ts";
import type { RowCell } from "../../../src/query/csv.ts";
import { terseJson } from "../../../src/query/dashboard-paths.ts";
import { PROJECT_HEADER } from "../../../src/server/http/protocol.ts";
import { urlOf } from "../api/client.ts";
import { Button, IconButton } from "../kit/button.tsx";
import { copyText } from "../kit/copy.tsx";
import { Menu, type MenuEntry } from "../kit/overlays.tsx";
import { toast } from "../kit/toasts.tsx";
import { downloadCsv } from "../lib/download.ts";
import { explain } from "../lib/error-wording.ts";
import { readLocation } from "../lib/location.ts";
import { quoteShell } from "../lib/quote.ts";
import type { Compared } from "./view.ts";

type Shared = Answer & Compared<Answer>;
type Rows = () => RowCell[][] | Promise<RowCell[][]>;

/** "Download CSV" and "Copy as API call" for an answer. `rows` gives the CSV. */
export function shareEntries(rows: Rows, answer: Shared, previous?: Shared): MenuEntry[] {
  const { kind, from, to } = answer.query;
  const questions = [answer, previous ?? []]
    .flat()
    .flatMap((one) => one.segments?.map((segment) => segment.answer.query) ?? [one.query]);
  return shareEntriesFor(`${kind}-${from}-${to}`, rows, questions.length > 1 ? questions : questions[0]);
}

export function shareEntriesFor(fileName: string, rows: Rows, question: object): MenuEntry[] {
  const download = async (): Promise<void> => downloadCsv(fileName, await rows());
  return [
    { label: "Download CSV", icon: Download, onAction: () => void download().catch((error) => toast(explain(error))) },
    { label: "Copy as API call", icon: Terminal, onAction: () => copyApiCall(question) },
  ];
}

/**
 * For a POSIX shell. It leaves the key to a variable, so that it is safe to paste anywhere. It names the project, so
 * that another project's key is refused, and does not give that one's numbers.
 */
export function copyApiCall(question: object, path = "/api/query"): Promise<void> {
  const lines = [
    `curl ${quoteShell(urlOf(path).href)}`,
    `-H ${quoteShell(`${PROJECT_HEADER}: ${readLocation().project}`)}`,
    `-H "Authorization: Bearer $FOOTFALL_READ_KEY"`,
    `-d ${quoteShell(terseJson(question))}`,
  ];
  return copyText(lines.join(" \\\n  "), "the API call");
}

/** The menu in the corner of a chart's card. */
export function ChartMenu({ title, entries }: { title: string; entries: readonly (MenuEntry | false)[] }): ReactNode {
  return (
    <Menu
      trigger={<IconButton icon={Ellipsis} label={`Options for ${title}`} isDisabled={!entries.some(Boolean)} />}
      entries={entries}
    />
  );
}

interface AnswerFooterProps {
  readonly entries: readonly MenuEntry[];
  /** It answers an earlier question, so it cannot be shared. */
  readonly isStale?: boolean;
  readonly children: ReactNode;
}

/** A note under an answer, and the ways to share it. */
export function AnswerFooter({ entries, isStale, children }: AnswerFooterProps): ReactNode {
  return (
    <div className="row spread answer-footer">
      <p className="muted small">{children}</p>
      <div className="row">
        {entries.map(({ label, icon, onAction }) => (
          <Button key={label} tone="quiet" icon={icon} isDisabled={isStale} onPress={onAction}>
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}
