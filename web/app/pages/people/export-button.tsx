import { Download } from "lucide-react";
import type { ReactNode } from "react";
import type { PersonExportSummary } from "../../../../src/engines/readers/person-export/export.ts";
import type { PersonExportRequest } from "../../../../src/library/erase.ts";
import { describeCounts } from "../../../../src/store/erasure/results.ts";
import { ApiError, requestFile } from "../../api/client.ts";
import { useSingleMutation } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { FormDialog } from "../../forms/form.tsx";
import { Button } from "../../kit/button.tsx";
import { Dialog, useDialog } from "../../kit/overlays.tsx";
import { WarningNotices } from "../../kit/states.tsx";
import { TOAST_ON_ERROR, toast } from "../../kit/toasts.tsx";
import { download } from "../../lib/download.ts";
import { explain } from "../../lib/error-wording.ts";

const IDLE = { isPending: false, error: null };

/** Saves everything that is held about a person as a file. */
export function ExportButton({ whom }: { whom: PersonExportRequest }): ReactNode {
  const { name: project } = useProject();
  const [dialog, open] = useDialog();
  const save = useSingleMutation({
    mutationFn: (confirm: boolean) =>
      requestFile<PersonExportSummary>("POST /api/person/export", { ...whom, confirm }, { project }),
    onSuccess({ file, summary }) {
      download(`person-${(whom.userIds ?? whom.anonymousIds)?.[0]}.json`, file);
      toast(`Exported ${describeCounts(summary)}.`);
      const { warnings } = summary;
      if (!warnings) return;
      open((close) => (
        <Dialog title="Before you hand it over" onClose={close}>
          <WarningNotices messages={warnings} />
        </Dialog>
      ));
    },
    onError(error) {
      if (!(error instanceof ApiError && error.code === "needs_confirmation")) return TOAST_ON_ERROR.onError(error);
      open((close) => {
        const goAhead = (): void => {
          close();
          save.mutate(true);
        };
        return (
          <FormDialog
            title="Is this all one person?"
            action="Export all"
            change={IDLE}
            onSubmit={goAhead}
            onClose={close}
          >
            <p className="breakable">{explain(error)}</p>
          </FormDialog>
        );
      });
    },
  });
  return (
    <>
      <Button icon={Download} isPending={save.isPending} onPress={() => save.mutate(false)}>
        Export
      </Button>
      {dialog}
    </>
  );
}
