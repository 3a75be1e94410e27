import { useEffect, useSyncExternalStore } from "react";
import { type Params, pathOf } from "../../../src/query/dashboard-paths.ts";
import { useProject } from "../api/project.ts";

// An address is `#/project/page?params`. After the `#`, questions and people's ids stay out of every server's log.

interface Location {
  readonly hash: string;
  readonly project: string;
  readonly page: string;
  readonly params: URLSearchParams;
  /** What `navigate` left with this entry of the history. */
  readonly state: unknown;
}

export function hrefOf(project: string, page: string, params?: Params): string {
  return `#/${project}/${pathOf(page, params)}`;
}

/** Makes addresses within the open project. */
export function useHref(): (page: string, params?: Params) => string {
  const { name } = useProject();
  return (page, params) => hrefOf(name, page, params);
}

export function navigate(href: string, { replace = false, state = null as unknown } = {}): void {
  history[replace ? "replaceState" : "pushState"](state, "", href);
  // A replaced address is the page's own doing, as after a save.
  if (replace) current = readLocation();
  dispatchEvent(new PopStateEvent("popstate"));
}

let leaveWarning: string | undefined;
let current = readLocation();
// Added before any other listener, so that they all see the new location.
addEventListener("popstate", () => {
  const isKept = leaveWarning !== undefined && location.hash !== current.hash && !confirm(leaveWarning);
  // The browser has already moved, and cannot be stopped beforehand.
  if (isKept) history.pushState(current.state, "", current.hash);
  else current = readLocation();
});

/** While there is a question, asks it before the user goes to another address. The browser asks before a reload. */
export function useLeaveWarning(question: string | undefined): void {
  useEffect(() => {
    if (question === undefined) return;
    const warn = (event: Event): void => event.preventDefault();
    leaveWarning = question;
    addEventListener("beforeunload", warn);
    return () => {
      leaveWarning = undefined;
      removeEventListener("beforeunload", warn);
    };
  }, [question]);
}

let lastInput: Event | undefined;
/** The entry of the history that typing in this field made. */
let typed: { readonly field: EventTarget; readonly entry: Location } | undefined;
addEventListener("input", (event) => (lastInput = event), true);
addEventListener("focusout", () => (typed = undefined));

/** Puts an edit in the address, so that Back undoes it. All that is typed while a field has the focus is one edit. */
export function editAddress(href: string): void {
  if (new URL(href, location.href).href === location.href) return;
  const field = fieldBeingTypedIn();
  navigate(href, { replace: typed?.field === field && typed?.entry === current });
  typed = field && { field, entry: current };
}

/** The text field whose `input` event is being handled right now. */
function fieldBeingTypedIn(): Element | undefined {
  const target = lastInput?.eventPhase === Event.NONE ? undefined : lastInput?.target;
  const isText = target instanceof Element && target.matches("textarea, input:not([type=checkbox], [type=radio])");
  return isText ? target : undefined;
}

export function useLocation(): Location {
  return useSyncExternalStore(watchLocation, () => current);
}

/** Replaces the address, unless the user has gone elsewhere since the page was drawn. */
export function useRedirect(href: string | false | undefined): void {
  const drawnAt = useLocation();
  useEffect(() => {
    if (href && drawnAt === current) navigate(href, { replace: true });
  }, [href, drawnAt]);
}

export function readLocation(): Location {
  const [, project = "", page = "", search] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { hash: location.hash, project, page, params: new URLSearchParams(search), state: history.state };
}

function watchLocation(onChange: () => void): () => void {
  addEventListener("popstate", onChange);
  return () => removeEventListener("popstate", onChange);
}
