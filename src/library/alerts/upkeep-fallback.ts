import { send } from "../../outbound/send.ts";
import { DESTINATIONS, type StoredDestination } from "../delivery/documents.ts";
import { newMessageId } from "../delivery/queue.ts";
import type { ProjectHandle } from "../runtime/project-handle.ts";
import { ALERTS, type CheckContext, type StoredAlert } from "./documents.ts";
import { checkUpkeep } from "./upkeep.ts";

/**
 * A project that cannot be opened or written to cannot queue a message. So a server keeps the upkeep alert and its
 * destinations in memory, and then sends past the queue. One of these serves one project, for the life of the process.
 */
export class UpkeepFallback {
  #alert: StoredAlert | undefined;
  #destinations: readonly StoredDestination[] = [];
  #isAhead = false;

  /** Takes the alerts as they were just checked. */
  async remember(handle: ProjectHandle, alerts: readonly StoredAlert[]): Promise<void> {
    const alert = alerts.find(({ rule }) => rule.type === "upkeep");
    const all = alert ? await handle.using(({ store }) => store.catalog.read(({ db }) => DESTINATIONS.list(db))) : [];
    this.#alert = alert;
    this.#destinations = all.filter(({ id }) => alert?.destinationIds.includes(id));
  }

  /** If no destination takes the messages, the next call tries again. */
  async tell(
    handle: ProjectHandle,
    context: Pick<CheckContext, "now" | "failing">,
    signal?: AbortSignal,
  ): Promise<void> {
    if (!this.#alert) return;
    const { state, messages } = checkUpkeep(this.#alert, context);
    let isTold = false;
    for (const message of messages) {
      const outgoing = { message, project: handle.info().name, queuedAt: context.now, now: context.now };
      const outcomes = await Promise.all(
        this.#destinations.map(({ target }) =>
          send(target, { ...outgoing, messageId: newMessageId() }, handle.delivery(), signal),
        ),
      );
      isTold ||= outcomes.some(({ status }) => status === "sent");
    }
    if (!isTold) return;
    this.#alert = { ...this.#alert, state: { ...this.#alert.state, ...state } };
    this.#isAhead = true;
  }

  /** Stores what `tell` has said, so that it is not said again, and its end is. */
  async catchUp(handle: ProjectHandle): Promise<void> {
    const told = this.#alert;
    if (!told || !this.#isAhead) return;
    await handle.using(({ store }) =>
      store.catalog.commit(async ({ db }) => {
        const stored = await ALERTS.find(db, told.id);
        if (stored) await ALERTS.put(db, { ...stored, state: told.state });
      }),
    );
    this.#isAhead = false;
  }
}
