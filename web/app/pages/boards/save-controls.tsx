import "./boards.css";
import { hashKey } from "@tanstack/react-query";
import { Bookmark, Check, CopyPlus, Ellipsis, Pencil, Pin, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { SavedQuestion } from "../../../../src/library/saved-documents.ts";
import type { Report } from "../../../../src/query/report.ts";
import { useProject } from "../../api/project.ts";
import { Button, IconButton } from "../../kit/button.tsx";
import { Menu } from "../../kit/overlays.tsx";
import { TOAST_REFUSAL, toast } from "../../kit/toasts.tsx";
import { useDialog } from "../../kit/use-dialog.ts";
import { navigate } from "../../lib/location.ts";
import { useReportHref } from "../../questions/report-href.ts";
import { PinDialog, RenameQuestionDialog, SaveDialog } from "./question-dialogs.tsx";
import { useSaved, useSavedChange } from "./saved.ts";

function useSavedQuestion(id: string | null): SavedQuestion | undefined {
  return useSaved().data?.questions.find((question) => question.id === id);
}

export function useSavedName(id: string | null): string | undefined {
  return useSavedQuestion(id)?.name;
}

interface SaveControlsProps {
  readonly report: Report;
  /** One that has been deleted counts as none, so that the question in the address can be saved again. */
  readonly savedId: string | null;
  readonly suggestedName: string;
}

export function SaveControls({ report, savedId, suggestedName }: SaveControlsProps): ReactNode {
  const { canChange } = useProject();
  const { isPending: isLoading } = useSaved();
  const saved = useSavedQuestion(savedId);
  const update = useSavedChange("POST /api/saved/set", () => toast("Saved the changes."));
  const reportHref = useReportHref();
  const [dialog, open] = useDialog();
  if (!canChange || (savedId && isLoading)) return null;

  const saveAs = (name: string): void =>
    open((close) => <SaveDialog report={report} suggestedName={name} onClose={close} />);
  // `hashKey` is JSON with its keys in order.
  const isSaved = saved !== undefined && hashKey([saved.report]) === hashKey([report]);
  const save = (): void => {
    if (!saved) saveAs(suggestedName);
    else if (isSaved) toast("There are no changes to save.");
    else update.mutate({ id: saved.id, report }, TOAST_REFUSAL);
  };
  return (
    <>
      {/* One button through all three states, so that it keeps the focus. */}
      <Button
        icon={isSaved ? Check : Bookmark}
        tone={isSaved ? "quiet" : "primary"}
        isPending={update.isPending}
        onPress={save}
      >
        {isSaved ? "Saved" : saved ? "Save changes" : "Save"}
      </Button>
      {saved && (
        <Menu
          trigger={<IconButton icon={Ellipsis} tone="plain" label="More ways to save" />}
          entries={[
            {
              label: "Pin to a board",
              icon: Pin,
              onAction: () => open((close) => <PinDialog question={saved} onClose={close} />),
            },
            { label: "Save as new", icon: CopyPlus, onAction: () => saveAs(`Copy of ${saved.name}`) },
            {
              label: "Rename",
              icon: Pencil,
              onAction: () => open((close) => <RenameQuestionDialog question={saved} onClose={close} />),
            },
            !isSaved && {
              label: "Discard changes",
              icon: Undo2,
              onAction: () => navigate(reportHref(saved.report, saved.id)),
            },
          ]}
        />
      )}
      {dialog}
    </>
  );
}
