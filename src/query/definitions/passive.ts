import { EXPOSURE } from "../../model/facts.ts";

/** The names that are no sign of activity, until a project says otherwise. `docs/analyse/definitions.md` lists these. */
const PASSIVE_EVENTS: ReadonlySet<string> = new Set([
  // What is done to a person.
  ...["email_sent", "email_delivered", "email_deferred", "email_bounce", "email_dropped"],
  ...["email_machine_open", "email_machine_click", EXPOSURE.event],
  // PostHog's housekeeping.
  ...["$pageleave", "$feature_flag_called", "$web_vitals", "$exception", "$opt_in"],
  ...["$$client_ingestion_warning", "$conversations_loaded", "$conversations_widget_loaded", "survey shown"],
  // Mixpanel's.
  ...["$mp_page_leave", "$mp_session_record", "$experiment_started"],
  // Amplitude's.
  ...["session_start", "session_end", "$exposure", "[Amplitude] Attribution", "[Amplitude] Web Vitals"],
  ...["[Amplitude] Network Request", "[Amplitude] Main Thread Block"],
]);

/** Of an event with these spellings. Giving a passive name a nicer one must not make it active. */
export function isPassiveByDefault(spellings: readonly string[]): boolean {
  return spellings.some((name) => PASSIVE_EVENTS.has(name));
}
