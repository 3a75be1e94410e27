import { validate } from "../../model/validation.ts";
import { ProjectMethods } from "../runtime/project-handle.ts";
import { DESTINATIONS, type Delivery, QUEUE } from "./documents.ts";
import { deliveryOf, instant, readHistory } from "./history.ts";
import { DELIVERY_INPUTS, DELIVERY_LIMITS, type DeliveryInput } from "./inputs.ts";
import { type SendControl, sendQueued } from "./sending.ts";

/** The messages that wait to be sent, and the latest that have ended. */
export class Deliveries extends ProjectMethods {
  /** Those that wait, in the order of sending. Then the others, newest first. */
  list(input: DeliveryInput<"history"> = {}): Promise<Delivery[]> {
    return this.read(async (db) => {
      const { destinationId: only } = validate(DELIVERY_INPUTS.history, input, "request");
      const queue = await QUEUE.list(db);
      const waiting = (await DESTINATIONS.list(db)).flatMap((destination) => {
        const own = queue.filter(({ destinationId }) => destinationId === destination.id);
        return own.slice(0, DELIVERY_LIMITS.history).map((queued) => ({
          ...deliveryOf(queued, destination, "waiting"),
          nextTryAt: instant(Math.max(own[0].nextTryAt, queued.nextTryAt)),
        }));
      });
      return [...waiting, ...(await readHistory(db))].filter(
        ({ destinationId }) => destinationId === (only ?? destinationId),
      );
    });
  }

  /** @internal See `sendQueued`. */
  sendDue(control: SendControl = {}): Promise<number | undefined> {
    return sendQueued(this.handle, control);
  }
}
