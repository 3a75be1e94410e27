import type { Authorship } from "../../model/authorship.ts";
import type { Message } from "../../model/message.ts";
import { Documents, type Stored } from "../../store/catalog/documents.ts";

/** Where a destination's messages go. A webhook's address and secret never leave the library. */
export type Target =
  | { readonly kind: "email"; readonly to: readonly string[] }
  | { readonly kind: "slack"; readonly url: string }
  | { readonly kind: "webhook"; readonly url: string; readonly secret: string };

export interface StoredDestination extends Stored, Authorship {
  readonly name: string;
  readonly target: Target;
}

/** One message that waits for one destination. Ids sort in the order of queueing. */
export interface QueuedMessage extends Stored {
  /** The same on every try. */
  readonly messageId: string;
  readonly destinationId: string;
  readonly message: Message;
  readonly queuedAt: number;
  readonly tries: number;
  readonly nextTryAt: number;
  /** Why the last try failed. */
  readonly problem?: string;
}

export const DESTINATIONS = new Documents<StoredDestination>("destination", 1);
export const QUEUE = new Documents<QueuedMessage>("queued message", 1);
