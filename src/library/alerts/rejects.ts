import { HOUR_MS } from "../../model/duration.ts";
import { counted } from "../../model/text.ts";
import { pathOf } from "../../query/dashboard-paths.ts";
import { total } from "../../stats/moments.ts";
import { readTraffic } from "../../store/catalog/traffic.ts";
import type { CallCounts, CheckContext, Checked, StoredAlert } from "./documents.ts";
import { withFindings } from "./messages.ts";
import { valueText } from "./wording.ts";

/** With fewer calls than this, an hour is judged together with the next. */
const LEAST_CALLS = 20;
const LEAST_REJECTS = 10;
/** How much of the usual figures is left after each ordinary hour. They reach back about a week. */
const FADE = 1 - 1 / 168;

const shareOf = ({ calls, rejects }: CallCounts): number => (calls === 0 ? 0 : rejects / calls);
const percentOf = (counts: CallCounts): string => valueText(shareOf(counts), { format: "percent" });

/** Compares the share of live calls rejected since the last check with the usual share. Reasons quote values, and stay out. */
export async function checkRejects(alert: StoredAlert, { now, read }: CheckContext): Promise<Checked> {
  const sources = await read(readTraffic);
  const rejects = total(sources, (one) => one.rejects);
  const seen = {
    rejects,
    calls: rejects + total(sources, (one) => one.events + one.repeats + one.identity + one.quarantined),
  };
  const [{ traffic, firing }, nextAt] = [alert.state, now + HOUR_MS];
  if (!traffic) return { state: { nextAt, traffic: { seen, usual: seen } }, messages: [] };
  const recent = { calls: seen.calls - traffic.seen.calls, rejects: seen.rejects - traffic.seen.rejects };
  if (recent.calls < LEAST_CALLS) return { state: { nextAt }, messages: [] };

  const share = shareOf(traffic.usual);
  const expected = share * recent.calls;
  const isHigh = shareOf(recent) > Math.max(share + 0.01, Math.min(3 * share, (1 + share) / 2));
  const isSure = recent.rejects >= LEAST_REJECTS && recent.rejects > expected + 5 * Math.sqrt(expected * (1 - share));
  const isFiring = isHigh && (isSure || firing.length > 0);
  const fact = `${recent.rejects.toLocaleString("en-US")} of the last ${counted(recent.calls, "live call")} could not be read (${percentOf(recent)}).`;
  const finding = {
    key: "rejects",
    text: `${fact} Usually it is ${percentOf(traffic.usual)}.`,
    since: new Date(now).toISOString(),
  };
  const link = { label: "See the rejects", path: pathOf("data", { tab: "rejects" }) };
  const { state, messages } = withFindings(alert, isFiring ? [finding] : [], link, () => fact);
  const faded = (field: keyof CallCounts): number => FADE * traffic.usual[field] + recent[field];
  const usual = isFiring ? traffic.usual : { calls: faded("calls"), rejects: faded("rejects") };
  return { state: { ...state, nextAt, traffic: { seen, usual } }, messages };
}
