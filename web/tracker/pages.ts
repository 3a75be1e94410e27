import { guarded } from "./guard.ts";

/** Segment's `context.page`. */
interface Page {
  readonly url: string;
  readonly path: string;
  readonly referrer: string;
  readonly title: string;
}

interface Pages {
  /** The page as it was when viewed, so its campaign outlives a router's tidying of the address. */
  current(): Page;
  /** Counts the view that is due, if any. The first is due from the start. */
  settle(): void;
}

/** A move within a single-page app reads as a real one would: its referrer is the page before. */
export function watchPages(onView: () => void): Pages {
  let page = pageHere(document.referrer);
  let lastUrl = page.url;
  let isViewDue = true;
  let hasMoved = false;

  function settle(): void {
    if (!isViewDue) return;
    if (hasMoved) page = pageHere(page.url);
    isViewDue = false;
    hasMoved = false;
    onView();
  }

  const noteAddress = guarded((isReplaced: boolean): void => {
    const { url, path } = pageHere("");
    // Apps replace the query as people type and filter.
    if (isReplaced ? path !== page.path : url !== lastUrl) {
      isViewDue = true;
      hasMoved = true;
      // By then the router has set the title, and followed any redirect of its own.
      setTimeout(guarded(settle));
    }
    lastUrl = url;
  });

  for (const method of ["pushState", "replaceState"] as const) {
    const original = history[method];
    history[method] = function (...args): void {
      original.apply(this, args);
      noteAddress(method === "replaceState");
    };
  }
  addEventListener("popstate", () => noteAddress(false));
  addEventListener(
    "pageshow",
    guarded((event: PageTransitionEvent): void => {
      // Back from the browser's cache, which runs no script again.
      if (event.persisted) onView();
    }),
  );
  return { current: (): Page => page, settle };
}

function pageHere(referrer: string): Page {
  const { origin, pathname, search, hash } = location;
  // Only a hash router's fragment names a page. Others are anchors, or hold access tokens.
  const route = /^#!?\//.test(hash) ? hash : "";
  return {
    url: origin + pathname + search + route,
    path: pathname + route.split("?")[0],
    referrer,
    title: document.title,
  };
}
