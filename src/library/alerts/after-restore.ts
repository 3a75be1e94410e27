import type { ProjectHandle } from "../runtime/project-handle.ts";
import { ALERTS } from "./documents.ts";

/** The original may have judged any period that is final by now, so the copy's alerts do not make up for those. */
export function markAlertsRestored(handle: ProjectHandle): Promise<void> {
  return handle.using(async ({ store: { catalog } }) => {
    const alerts = await catalog.read(({ db }) => ALERTS.list(db));
    if (alerts.length === 0) return;
    await catalog.commit(async ({ db }) => {
      for (const alert of alerts) {
        const { rule, state } = alert;
        if (rule.type === "question") await ALERTS.put(db, { ...alert, state: { ...state, restoredAt: Date.now() } });
        // A backup has no record of upkeep, so a failing job would seem to work again.
        if (rule.type === "upkeep") await ALERTS.put(db, { ...alert, state: { firing: [] } });
      }
    });
  });
}
