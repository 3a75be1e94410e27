import * as z from "zod";
import { Calendar } from "../model/calendar.ts";
import { MOST_EXPIRY_DAYS } from "../model/limits.ts";
import { quoted } from "../model/text.ts";
import { validate } from "../model/validation.ts";
import { describeLongGap, type ExpiryRun, expireIfDue, setExpiry } from "../store/expiry/expire.ts";
import { hasExpired } from "../store/expiry/removal.ts";
import { currentExpiry, edgeOf, todayIn } from "../store/expiry/setting.ts";
import { ExperimentRegistry } from "./experiments/registry.ts";
import { type CallControl, type ProjectInUse, ProjectMethods } from "./runtime/project-handle.ts";
import { wipeExpired } from "./runtime/wipe.ts";

export const expiryRequestSchema = z.strictObject({
  days: z
    .int()
    .min(1)
    .max(MOST_EXPIRY_DAYS)
    .nullable()
    .describe("keep the events of today and of this many days before it; null keeps them for ever"),
  confirm: z.boolean().optional().describe("needed to set or shorten the time; without it, only show what would go"),
  dryRun: z.boolean().optional().describe("only show what would go, even with confirm"),
});

export type ExpiryRequest = z.infer<typeof expiryRequestSchema>;

export interface ExpiryStatus {
  /** `null`: events are kept for ever. */
  readonly days: number | null;
  /** The oldest date that is kept today. Dates are in the project's time zone. */
  readonly keepsFrom: string | null;
  /** Events before this date have expired; `null` if none ever has. */
  readonly cutBefore: string | null;
  /** Why nothing expires until the setting is confirmed again, if that is so. */
  readonly paused: string | null;
}

export type ExpiryReport = ExpiryRun & { readonly warnings: readonly string[] };

/** Keeps a project's events for a set time, and then removes them for good. */
export class Expiry extends ProjectMethods {
  status(): Promise<ExpiryStatus> {
    return this.handle.using(async ({ store: { catalog }, timezone }) => {
      const [setting, today] = [await currentExpiry(catalog), todayIn(timezone)];
      const { days, cutAt } = setting;
      const edge = days === null ? null : edgeOf(days, today, timezone);
      const gap = describeLongGap(setting, today);
      const isPaused = gap && edge && (await catalog.read(({ db }) => hasExpired(db, edge.time)));
      return {
        days,
        keepsFrom: edge?.date ?? null,
        cutBefore: cutAt === null ? null : new Calendar(timezone).dateOf(cutAt),
        paused: isPaused ? gap : null,
      };
    });
  }

  /**
   * To set or shorten the time needs `confirm`. Without it, or with `dryRun`, it only says what would go.
   * @example
   * const { events, keepsFrom } = await project.expiry.set({ days: 365, confirm: true });
   */
  async set(request: ExpiryRequest, { signal }: CallControl = {}): Promise<ExpiryReport> {
    const { days, confirm = false, dryRun = false } = validate(expiryRequestSchema, request, "request");
    const report = await this.handle.using(async (open) => {
      const run = await setExpiry(open.store, { days, confirm, dryRun }, open.timezone, signal);
      return { ...run, warnings: await warnOfExperiments(open, run) };
    });
    // This also ends a pause in the upkeep record.
    if (!report.dryRun) await this.handle.watch("expiry", () => wipeExpired(this.handle, { graceMs: 0 }));
    return report;
  }

  /**
   * @internal Removes what has grown too old, and gives `undefined` if there was nothing. `onRemoved` hears of it before
   * the bytes are wiped, which may fail. `graceMs` is that of the lake's replaced files.
   */
  async run({ signal, graceMs, onRemoved }: RunControl = {}): Promise<ExpiryRun | undefined> {
    const run = await this.handle.using(({ store, timezone }) => expireIfDue(store, timezone, signal));
    if (run) await Promise.resolve(onRemoved?.(run)).finally(() => wipeExpired(this.handle, { graceMs, signal }));
    return run;
  }
}

interface RunControl extends CallControl {
  readonly graceMs?: number;
  onRemoved?(run: ExpiryRun): Promise<unknown>;
}

async function warnOfExperiments({ store, timezone }: ProjectInUse, { keepsFrom }: ExpiryRun): Promise<string[]> {
  if (keepsFrom === null) return [];
  const edge = new Calendar(timezone).startOf(keepsFrom);
  return (await ExperimentRegistry.of(store).list())
    .filter(({ status, startedAt }) => status !== "ended" && startedAt !== null && Date.parse(startedAt) < edge)
    .map(
      ({ name }) =>
        `The experiment ${quoted(name)} began before ${keepsFrom} and has not ended. ` +
        "Whoever's exposure has expired is assigned again, and may get another arm.",
    );
}
