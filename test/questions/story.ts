import { describe, expect, test } from "vitest";
import { ModelProject } from "../model/project.ts";
import { withLibraryProject } from "../support/library-project.ts";

/**
 * Holds both engines to answers worked out from the rules, and the model too, which is how the model is checked.
 * `history` is a list of calls, or a function that is given the project. Each check is [question, whole answer].
 */
export function story(title, history, ...checks) {
  storyIn({}, title, history, ...checks);
}

export function storyIn(options, title, history, ...checks) {
  async function tell(project) {
    await (Array.isArray(history) ? project.ingest(history) : history(project));
    for (const [question, answer] of checks) {
      expect(await project.query(question), JSON.stringify(question)).toEqual(answer);
    }
  }
  describe(title, () => {
    test("model", () => tell(new ModelProject(options)));
    test("library", () => withLibraryProject({ threads: 1, tuning: { blocks: 2 }, ...options }, tell));
    test("SQL", () => withLibraryProject({ threads: 1, lake: {}, ...options }, tell));
  });
}
