import { EmbeddedEngine } from "../engines/embedded/engine.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import type { Access } from "./access.ts";

/** After an erasure: clears its bytes out of the catalog's free space, the caches and the lake. */
export async function wipeErased(access: Access): Promise<void> {
  await access.reopen();
  await access.using(async ({ store, engine, timezone }) => {
    if (store.wipeError) throw unfinished("the data folder is next opened", store.wipeError);
    await engine.rollups.refresh(timezone);
    if (engine instanceof EmbeddedEngine) return;
    await engine
      .publish(timezone, undefined, 0)
      .catch((cause) => Promise.reject(unfinished("the lake's next snapshot has had its grace period", cause)));
  });
}

function unfinished(until: string, cause: unknown): FootfallError {
  const message = `The erasure is stored, but old files stay until ${until}: ${messageOf(cause)}`;
  return new FootfallError("erasure_unfinished", message, { kind: "fault", cause });
}
