import { ALERT_INPUTS } from "../library/alerts/schema.ts";
import { isViewer } from "../model/access.ts";
import { changed } from "../model/audit.ts";
import { quoted } from "../model/text.ts";
import { operation, project } from "./operation.ts";

export const ALERT_OPERATIONS = {
  alerts: operation({
    route: "GET /api/alerts",
    summary: "List the alerts, each with its state and last value",
    access: "viewer",
    run: (_, context) => project(context).alerts.list({ hidesPersonal: isViewer(context) }),
  }),
  previewAlert: operation({
    route: "POST /api/alerts/preview",
    summary: "Show when an alert on a saved question would have fired",
    access: "analyst",
    input: ALERT_INPUTS.preview,
    run: (input, context) => project(context).alerts.preview(input, { signal: context.signal }),
    audit: false,
  }),
  addAlert: operation({
    route: "POST /api/alerts/add",
    summary: "Set an alert on a saved question, or switch on one that is built in",
    access: "analyst",
    input: ALERT_INPUTS.add,
    run: (input, context) => project(context).alerts.add(input, context),
    audit: (_, { name }) => changed(`Added the alert ${quoted(name)}`),
  }),
  setAlert: operation({
    route: "POST /api/alerts/set",
    summary: "Change, pause or resume an alert",
    access: "analyst",
    input: ALERT_INPUTS.set,
    run: (input, context) => project(context).alerts.set(input, context),
    audit: ({ isPaused }, { name }) =>
      changed(`${isPaused === undefined ? "Changed" : isPaused ? "Paused" : "Resumed"} the alert ${quoted(name)}`),
  }),
  removeAlert: operation({
    route: "POST /api/alerts/remove",
    summary: "Delete an alert",
    access: "analyst",
    input: ALERT_INPUTS.remove,
    run: ({ id }, context) => project(context).alerts.remove(id),
    audit: (_, { name }) => changed(`Deleted the alert ${quoted(name)}`),
  }),
};
