import "./digest.css";
import { Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Digest } from "../../../../src/library/digests/digests.ts";
import { type DigestPeriod, LAST_MONTHLY_DAY, WEEKDAYS } from "../../../../src/query/digest-schedule.ts";
import { useRead, useWrite } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { ErrorNotice } from "../../forms/field-errors.tsx";
import { optionsOf, Select, TextField } from "../../forms/fields.tsx";
import { Form } from "../../forms/form.tsx";
import { Button } from "../../kit/button.tsx";
import { Dialog } from "../../kit/overlays.tsx";
import { Loaded, Notice } from "../../kit/states.tsx";
import { toast } from "../../kit/toasts.tsx";
import { formatInstant } from "../../lib/dates.ts";
import { capitalised } from "../../lib/format.ts";
import { DestinationPicker } from "../../saved/destination-picker.tsx";

interface DigestDialogProps {
  readonly board: { readonly id: string };
  onClose(): void;
}

const PERIODS = optionsOf({ day: "Daily", week: "Weekly", month: "Monthly" });
const WEEKDAY_OPTIONS = WEEKDAYS.map((value) => ({ value, label: capitalised(value) }));
const DAY_OPTIONS = Array.from({ length: LAST_MONTHLY_DAY }, (_, i) => ({
  value: String(i + 1),
  label: `Day ${i + 1}`,
}));

export function DigestDialog({ board, onClose }: DigestDialogProps): ReactNode {
  return (
    <Dialog title="Digest" onClose={onClose}>
      <Loaded query={useRead("GET /api/digests", {})} height="24rem">
        {(digests) => (
          <DigestForm board={board} digest={digests.find(({ boardId }) => boardId === board.id)} onClose={onClose} />
        )}
      </Loaded>
    </Dialog>
  );
}

function DigestForm({
  board: { id: boardId },
  digest,
  onClose,
}: DigestDialogProps & { digest: Digest | undefined }): ReactNode {
  const { timezone, weekStart = "monday" } = useProject();
  const [every, setEvery] = useState(digest?.schedule.every ?? "week");
  const [at, setAt] = useState(digest?.schedule.at ?? "09:00");
  const [weekday, setWeekday] = useState(digest?.schedule.weekday ?? weekStart);
  const [day, setDay] = useState(String(digest?.schedule.day ?? 1));
  const [destinationIds, setDestinationIds] = useState([...(digest?.destinationIds ?? [])]);
  const set = useWrite("POST /api/digests/set");
  const send = useWrite("POST /api/digests/send");
  const remove = useWrite("POST /api/digests/remove");
  const error = set.error ?? send.error ?? remove.error;

  /** Forgets how the last request went, so that only the next one's outcome shows. */
  const afresh = (request: () => void) => (): void => {
    for (const change of [set, send, remove]) if (!change.isPending) change.reset();
    request();
  };
  const closeWith = (message: string): void => {
    toast(message);
    onClose();
  };
  const schedule = { every, at, ...{ day: {}, week: { weekday }, month: { day: Number(day) } }[every] };
  const onSaved = ({ nextAt }: Digest): void =>
    closeWith(`Saved. The next digest goes out on ${formatInstant(nextAt ?? 0, timezone)}.`);
  const save = afresh(() => set.mutate({ boardId, schedule, destinationIds }, { onSuccess: onSaved }));
  const sendNow = afresh(() => send.mutate({ boardId, every, destinationIds }));
  const stop = afresh(() => remove.mutate({ boardId }, { onSuccess: () => closeWith("Stopped the digest.") }));
  return (
    <Form change={{ isPending: set.isPending, error }} onSubmit={save}>
      <div className="digest-schedule">
        <Select label="How often" options={PERIODS} value={every} onChange={setEvery} />
        {every === "week" && <Select label="On" options={WEEKDAY_OPTIONS} value={weekday} onChange={setWeekday} />}
        {every === "month" && <Select label="On" options={DAY_OPTIONS} value={day} onChange={setDay} />}
        <TextField
          label="At"
          path="schedule.at"
          hint={timezone.replaceAll("_", " ")}
          type="time"
          required
          value={at}
          onChange={setAt}
        />
      </div>
      <DestinationPicker value={destinationIds} onChange={setDestinationIds} />
      <Preview boardId={boardId} every={every} />
      {send.data?.map(({ messageId, status, destinationName, problem }) => (
        <Notice key={messageId} tone={status === "sent" ? "good" : "bad"}>
          {status === "sent" ? "Sent" : "Not sent"} to “{destinationName}”. {problem}
        </Notice>
      ))}
      <ErrorNotice error={error} />
      <div className="row end">
        {digest && (
          <Button tone="quiet" isPending={remove.isPending} onPress={stop}>
            Stop digest
          </Button>
        )}
        <Button icon={Send} isPending={send.isPending} onPress={sendNow}>
          Send now
        </Button>
        <Button type="submit" tone="primary" isPending={set.isPending}>
          Save
        </Button>
      </div>
    </Form>
  );
}

function Preview({ boardId, every }: { boardId: string; every: DigestPeriod }): ReactNode {
  return (
    <Loaded query={useRead("GET /api/digests/preview", { boardId, every }, { keepsLast: true })} height="14rem">
      {({ title, lines, figures = [] }) => (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take focus
        <section className="digest-preview breakable" aria-label="Preview" tabIndex={0}>
          <strong>{title}</strong>
          <p className="muted small">{lines.join(" ")}</p>
          <dl>
            {figures.map(({ label, value, note }, i) => (
              <div key={String(i)}>
                <dt>{label}</dt>
                <dd>
                  <strong className="numeric">{value}</strong>
                  <p className="muted small">{note}</p>
                </dd>
              </div>
            ))}
          </dl>
        </section>
      )}
    </Loaded>
  );
}
