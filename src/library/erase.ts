import * as z from "zod";
import type { Id, IdKind } from "../model/ids.ts";
import { validate } from "../model/validation.ts";
import { type Erased, erasePeople } from "../store/erasure/erase.ts";
import type { Access } from "./access.ts";
import { wipeErased } from "./wipe.ts";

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
    erasePeople(store, [...named("user", userIds), ...named("anonymous", anonymousIds)]),
  );

  await wipeErased(access);
  return erased;
}
