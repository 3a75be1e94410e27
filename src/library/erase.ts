import * as z from "zod";
import { EmbeddedEngine } from "../engines/embedded/engine.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import type { Id, IdKind } from "../model/ids.ts";
import { validate } from "../model/validation.ts";
import type { Erased } from "../store/erasure/erase.ts";
import type { Access } from "./access.ts";

const MOST_IDS = 10_000;

const idsSchema = z.array(z.string().trim().min(1)).max(MOST_IDS).default([]);

export const eraseSchema = z
  .strictObject({ userIds: idsSchema, anonymousIds: idsSchema })
  .refine(
    ({ userIds, anonymousIds }) => userIds.length + anonymousIds.length > 0,
    "name a user id or an anonymous id.",
  );

export type EraseRequest = z.input<typeof eraseSchema>;

/** One commit takes the people out of every answer. What is left of their bytes goes after that. */
export async function erase(access: Access, request: EraseRequest): Promise<Erased> {
  const { userIds, anonymousIds } = validate(eraseSchema, request, "request");
  const named = (kind: IdKind, texts: readonly string[]): Id[] => [...new Set(texts)].map((text) => ({ kind, text }));
  const erased = await access.using(({ store }) =>
    store.erase([...named("user", userIds), ...named("anonymous", anonymousIds)]),
  );

  await access.reopen();
  await access.using(async ({ store, engine, timezone }) => {
    if (store.wipeError) throw unfinished("the data folder is next opened", store.wipeError);
    await engine.rollups.refresh(timezone);
    if (engine instanceof EmbeddedEngine) return;
    await engine
      .publish(timezone, undefined, 0)
      .catch((cause) => Promise.reject(unfinished("the lake's next snapshot has had its grace period", cause)));
  });
  return erased;
}

function unfinished(until: string, cause: unknown): FootfallError {
  const message = `The erasure is stored, but old files stay until ${until}: ${messageOf(cause)}`;
  return new FootfallError("erasure_unfinished", message, { kind: "fault", cause });
}
