import type { IncomingHttpHeaders } from "node:http";
import { isRecord } from "../../model/values.ts";
import type { IngestResult } from "../../sources/ingest.ts";
import { factsOfAmplitude } from "../../sources/protocols/amplitude.ts";
import type { Fields } from "../../sources/protocols/fields.ts";
import type { Adapter } from "../../sources/protocols/message.ts";
import { factsOfMixpanel } from "../../sources/protocols/mixpanel.ts";
import { factsOfPostHog } from "../../sources/protocols/posthog.ts";
import { factsOfCall } from "../../sources/protocols/segment.ts";
import type { ErrorBody } from "../wire.ts";

/** A request, decoded. */
export interface Sent {
  readonly headers: IncomingHttpHeaders;
  readonly parameters: Fields;
  /** The body, if it is an object. */
  readonly envelope: Fields;
  readonly calls: readonly unknown[];
}

export interface Stored extends IngestResult {
  /** How many calls were not wholly rejected. */
  readonly taken: number;
  /** The places of the calls in `rejected` of which the rest was taken. */
  readonly partlyRejected: ReadonlySet<number>;
}

export interface Refusal {
  readonly status: number;
  readonly error: ErrorBody;
}

/** How one vendor's SDKs speak HTTP. */
export interface Vendor {
  readonly source: string;
  readonly adapt: Adapter;
  /** The key of the whole request. */
  keyOf(sent: Sent): unknown;
  /** Read only if the request has no key. */
  keyOfCall(call: Fields): unknown;
  sentAt(sent: Sent): unknown;
  accept(stored: Stored, sent: Sent): object | string;
  refuse(refusal: Refusal, parameters: Fields): { readonly status: number; readonly body: object | string };
}

const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {});

/** What was taken and is in no answer. A reply has these counts only where they are above 0. */
const setAside = ({ quarantined, blocked }: Stored): object => ({ quarantined, blocked });

function outcomeOf(stored: Stored): object {
  return { events: stored.events, repeats: stored.repeats, ...setAside(stored), rejected: stored.rejected };
}

/** The user of Basic authorization, or a bearer token. */
export function keyInHeader({ authorization = "" }: IncomingHttpHeaders): string | undefined {
  const [, scheme, value] = /^(Basic|Bearer) +(\S+)$/i.exec(authorization) ?? [];
  return scheme?.toLowerCase() === "basic" ? Buffer.from(value, "base64").toString().split(":")[0] : value;
}

export const SEGMENT: Vendor = {
  source: "segment",
  adapt: factsOfCall,
  keyOf: ({ envelope, headers, parameters }) => envelope.writeKey || keyInHeader(headers) || parameters.writeKey,
  keyOfCall: (call) => call.writeKey,
  sentAt: ({ envelope }) => envelope.sentAt,
  accept: (stored) => ({ success: true, ...outcomeOf(stored) }),
  refuse: ({ status, error }) => ({ status, body: { success: false, error } }),
};

export const POSTHOG: Vendor = {
  source: "posthog",
  adapt: factsOfPostHog,
  keyOf: ({ envelope, headers }) => envelope.api_key || envelope.token || keyInHeader(headers),
  keyOfCall: (call) => call.api_key || call.token || fieldsOf(call.properties).token,
  sentAt: ({ envelope, parameters }) => envelope.sent_at ?? parameters.sent_at ?? parameters._,
  accept: (stored) => ({ status: 1, ...outcomeOf(stored) }),
  refuse: ({ status, error }) => {
    const type = status === 401 ? "authentication_error" : status < 500 ? "validation_error" : "server_error";
    return { status, body: { type, code: error.code, detail: error.message } };
  },
};

/** The protocol of posthog-node 6, whose reply names by uuid the events that were not taken. */
export const POSTHOG_V1: Vendor = {
  ...POSTHOG,
  sentAt: ({ envelope, headers }) => headers["posthog-request-timestamp"] ?? envelope.created_at,
  accept: ({ rejected, partlyRejected }, { calls }) => {
    const drops = rejected.flatMap(({ index, reason }) => {
      const { uuid } = fieldsOf(calls[index]);
      return typeof uuid === "string"
        ? [[uuid, { result: partlyRejected.has(index) ? "warning" : "drop", details: reason }]]
        : [];
    });
    return { results: Object.fromEntries(drops) };
  },
};

const isVerbose = ({ verbose }: Fields): boolean => verbose === "1" || verbose === "true";

/** Its SDKs read the body and not the status, so only what is stored may be answered with `1`. */
export const MIXPANEL: Vendor = {
  source: "mixpanel",
  adapt: factsOfMixpanel,
  keyOf: () => undefined,
  keyOfCall: (call) => call.$token || fieldsOf(call.properties).token,
  sentAt: () => undefined,
  accept: (stored, { parameters }) => {
    const { taken, rejected } = stored;
    if (parameters.strict !== undefined) {
      const failures = rejected.map(({ index, reason }) => ({ index, message: reason }));
      return {
        code: 200,
        status: "OK",
        num_records_imported: taken - (stored.blocked ?? 0),
        ...setAside(stored),
        failed_records: failures,
      };
    }
    // After a 0 the sender may try again, and the Node SDK's events have no ids to be known by.
    const status = Number(taken > 0 || rejected.length === 0);
    return isVerbose(parameters)
      ? { status, error: rejected[0]?.reason ?? null, ...setAside(stored), rejected }
      : String(status);
  },
  refuse: ({ status, error }, parameters) => {
    const isJson = isVerbose(parameters) || parameters.strict !== undefined;
    return { status, body: isJson ? { status: 0, error: error.message } : "0" };
  },
};

/** Its SDKs read `code` and not the status. They would answer a 400 for one event by sending the others again. */
export const AMPLITUDE: Vendor = {
  source: "amplitude",
  adapt: factsOfAmplitude,
  keyOf: ({ envelope }) => envelope.api_key,
  keyOfCall: () => undefined,
  sentAt: ({ envelope }) => envelope.client_upload_time,
  accept: (stored) => ({
    code: 200,
    events_ingested: stored.taken - (stored.blocked ?? 0),
    server_upload_time: Date.now(),
    ...setAside(stored),
    rejected: stored.rejected,
  }),
  refuse: ({ status, error }) =>
    // Only these words stop the SDKs from trying again.
    status === 401
      ? { status: 400, body: { code: 400, error: `Invalid API key: ${error.message}` } }
      : { status, body: { code: status, error: error.message } },
};
