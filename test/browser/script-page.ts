import { FOOTFALL } from "./network.ts";
import { eventually, withVisit } from "./visit.ts";

/** A visit to a shop whose pages hold `before`, then the script's tag with `attributes`. */
export function withScript(use, { before = "", attributes = "" } = {}) {
  return withVisit((visit) => {
    const tag = `<script defer src="${FOOTFALL}/footfall.js" data-key="${visit.writeKey}" ${attributes}></script>`;
    visit.network.files["/"] = `<!doctype html><title>Shop</title><script>${before}</script>${tag}`;
    visit.network.files["/untracked"] = "<!doctype html><title>Elsewhere</title>";
    return use({ ...visit, tag });
  });
}

export function callsIn(post) {
  return JSON.parse(post.body).batch;
}

export function storedCalls(page) {
  return page.evaluate(() =>
    Object.entries(localStorage)
      .filter(([key]) => key.includes(".call."))
      .map(([, json]) => json),
  );
}

/** Waits until the server has answered for every call, after which nothing more can arrive. */
export function drained(page) {
  return eventually(() => storedCalls(page), []);
}
