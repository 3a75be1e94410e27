import { FootfallError, messageOf } from "../../model/errors.ts";
import { wipeIfDue } from "./open-project.ts";
import type { CallControl, ProjectHandle } from "./project-handle.ts";

interface WipeControl extends CallControl {
  /** How long the lake keeps the files that were replaced. Default: its own setting. */
  readonly graceMs?: number;
}

/** After an erasure: clears its bytes out of the catalog's free space, the caches and the lake. Writes go on. */
export function wipeErased(handle: ProjectHandle): Promise<void> {
  return wipeAfter("erasure", handle, { graceMs: 0 });
}

/** The same after events have expired. */
export function wipeExpired(handle: ProjectHandle, control: WipeControl): Promise<void> {
  return wipeAfter("expiry", handle, control);
}

async function wipeAfter(what: "erasure" | "expiry", handle: ProjectHandle, control: WipeControl): Promise<void> {
  const unfinished = (until: string) => (cause: unknown) => {
    const message = `The ${what} is stored, but old files stay until ${until}: ${messageOf(cause)}`;
    throw new FootfallError(`${what}_unfinished`, message, { kind: "fault", cause });
  };
  // Earlier calls may still be reading files with those events. The wait is outside `using`, or it would await itself.
  const { earlierCalls } = await handle.using(async ({ runningCalls }) => ({ earlierCalls: runningCalls() }));
  await earlierCalls;
  await handle.using(async (open) => {
    const { engine, timezone } = open;
    await handle.watch("wiping", () => wipeIfDue(open)).catch(unfinished("the next compaction"));
    await engine.rollups.refresh(timezone, control.signal);
    await engine
      .publish?.(timezone, control.signal, control.graceMs)
      .catch(unfinished("the lake's next snapshot has had its grace period"));
  });
}
