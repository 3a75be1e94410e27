import { type ReactNode, useState } from "react";
import type { ExpiryReport, ExpiryStatus } from "../../../../../src/library/expiry.ts";
import { MOST_EXPIRY_DAYS } from "../../../../../src/model/limits.ts";
import { counted } from "../../../../../src/model/text.ts";
import { describeDays, describeExpired } from "../../../../../src/store/expiry/describe.ts";
import { useRead, useWrite } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { ErrorNotice } from "../../../forms/field-errors.tsx";
import { TextField } from "../../../forms/fields.tsx";
import { PreviewDialog } from "../../../forms/preview-dialog.tsx";
import { Button } from "../../../kit/button.tsx";
import { Card } from "../../../kit/layout.tsx";
import { useDialog } from "../../../kit/overlays.tsx";
import { Loaded, Notice } from "../../../kit/states.tsx";
import { toast } from "../../../kit/toasts.tsx";
import { dateIn, formatDate, formatDates } from "../../../lib/dates.ts";
import { formatNumber } from "../../../lib/format.ts";
import { useDebounced } from "../../../lib/use-debounced.ts";

export function ExpiryCard(): ReactNode {
  const mayChange = useProject().can("admin");
  return (
    <Card title="Expiry" subtitle="Removes events for good once they are older than a set time.">
      <Loaded query={useRead("GET /api/expiry", {})} height="4rem">
        {(status) => (
          <>
            <Status {...status} />
            {mayChange && <Actions {...status} />}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Status({ days, keepsFrom, cutBefore, paused }: ExpiryStatus): ReactNode {
  return (
    <>
      <p>
        Events are kept <strong>{describeDays(days)}</strong>
        {keepsFrom && `: today, those from ${formatDate(keepsFrom)} on`}.
        {cutBefore && ` Events before ${formatDate(cutBefore)} have expired.`}
      </p>
      {paused && <Notice tone="warning">{paused} If that date is right, an admin can confirm the time again.</Notice>}
    </>
  );
}

function Actions({ days, paused }: ExpiryStatus): ReactNode {
  const [dialog, open] = useDialog();
  const turnOff = useWrite("POST /api/expiry");
  return (
    <>
      <div className="row">
        <Button onPress={() => open((close) => <ExpiryDialog current={days} onClose={close} />)}>
          {days === null ? "Set a time" : paused ? "Confirm the time" : "Change the time"}
        </Button>
        {days !== null && (
          <Button isPending={turnOff.isPending} onPress={() => turnOff.mutate({ days: null })}>
            Keep for ever
          </Button>
        )}
      </div>
      <ErrorNotice error={turnOff.error} />
      {dialog}
    </>
  );
}

function ExpiryDialog({ current, onClose }: { current: number | null; onClose(): void }): ReactNode {
  // Kept as text, so that a slip of the finger cannot leave an earlier, shorter number to be confirmed.
  const [typed, setTyped] = useState(String(current ?? ""));
  const days = /^\s*\d+\s*$/.test(typed) && +typed >= 1 && +typed <= MOST_EXPIRY_DAYS ? +typed : null;
  const isInvalid = days === null && typed.trim() !== "";
  const isSettled = useDebounced(typed) === typed;
  return (
    <PreviewDialog
      title="Keep events for a set time"
      route="POST /api/expiry"
      previewInput={isSettled && days !== null ? { days, dryRun: true } : null}
      action={(preview) => ({
        label: preview?.events ? `Remove ${counted(preview.events, "event")} for good` : "Set the time",
        input: preview && { days: preview.days, confirm: true },
      })}
      isDangerous
      lead={
        <TextField
          label="Days to keep"
          path="days"
          inputMode="numeric"
          autoFocus
          value={typed}
          onChange={setTyped}
          aria-invalid={isInvalid}
          hint={isInvalid ? `A whole number from 1 to ${formatNumber(MOST_EXPIRY_DAYS)}.` : "Today is kept too."}
        />
      }
      onDone={(report) => {
        toast(`Events are now kept ${describeDays(report.days)}.`);
        onClose();
      }}
      onClose={onClose}
    >
      {(preview) => <ExpiryPreview {...preview} />}
    </PreviewDialog>
  );
}

function ExpiryPreview(preview: ExpiryReport): ReactNode {
  const { timezone } = useProject();
  const { keepsFrom, events, ofEvents, first, last, warnings } = preview;
  const others = describeExpired({ ...preview, events: 0 });
  return (
    <>
      <Notice tone={events > 0 || others ? "warning" : undefined}>
        {first && last
          ? `This removes ${formatNumber(events)} of the project’s ${counted(ofEvents, "event")} now, dated ${formatDates(dateIn(timezone, first), dateIn(timezone, last))}.`
          : `No stored event is from before ${formatDate(keepsFrom as string)}.`}
        {others && ` These go too: ${others}.`}
      </Notice>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          <span className="data-text">{warning}</span>
        </Notice>
      ))}
      <p className="muted">
        Each night, one more day goes. Expired events cannot be brought back. People’s ids, links and properties stay.
      </p>
    </>
  );
}
