import { isRecord } from "../../model/values.ts";
import { callsIn } from "../../sources/calls/batch.ts";
import { filterCrawlerFacts, isCrawlersRequest } from "../../sources/calls/crawlers.ts";
import type { Fields } from "../../sources/calls/fields.ts";
import { parseBody } from "../../sources/calls/json.ts";
import { skewOf } from "../../sources/calls/time.ts";
import { factsOfLiveCall } from "../../sources/protocols/live-call.ts";
import { readBody, reserveFor, reserveForJson } from "../http/body.ts";
import type { Endpoint } from "./endpoints.ts";
import { destinationOf } from "./keys.ts";
import { payloadOf } from "./payload.ts";
import { type Locate, sendersIn } from "./sender.ts";
import { type Exchange, refusalOf, storeCalls } from "./store-calls.ts";

const SCRIPT_SOURCE = "footfall.js";

/** Reads, parses and stores one request, and replies in its vendor's format. */
export async function collect(
  endpoint: Endpoint,
  locate: Locate,
  { folder, share, request, reply }: Exchange,
): Promise<object | string> {
  // Taken before the body is read, so that a slow upload does not look like a wrong clock.
  const receivedAt = Date.now();
  const { headers } = request;
  let { vendor } = endpoint;
  let parameters = request.query as Fields;
  try {
    const payload = payloadOf(await readBody(request.raw, share), parameters, headers["content-type"]);
    parameters = payload.parameters;
    await reserveForJson(payload.json, share);
    const body = parseBody(payload.json);
    const { calls, added } = callsIn(body);
    if (added) await reserveFor(added, share);
    const bytes = payload.json.length;
    const sent = { headers, parameters, envelope: isRecord(body) ? body : {}, calls, bytes };
    vendor = endpoint.otherVendor?.(sent) ?? vendor;
    const isHistory = endpoint.isHistory === true || sent.envelope.historical_migration === true;

    const { project, check } = destinationOf(folder, vendor, sent);
    const skewMs = skewOf(vendor.sentAt(sent), receivedAt);
    const options = { defaultTime: receivedAt, now: receivedAt, timezone: project.timezone, skewMs, isHistory };
    // Footfall's own script speaks Segment's protocol.
    const source = sent.envelope.library === SCRIPT_SOURCE ? SCRIPT_SOURCE : vendor.source;
    const isFromCrawler = isCrawlersRequest(headers);
    // Old events were not made where they are sent from.
    const senderOf = isHistory ? undefined : sendersIn(sent, vendor, () => locate(request));
    const stored = await storeCalls(project, { source, calls, bytes, receivedAt, share }, (call) => {
      check(call);
      const facts = factsOfLiveCall(vendor.adapt, call, options, senderOf?.(call));
      return isFromCrawler ? filterCrawlerFacts(call, facts) : facts;
    });

    const accepted = vendor.accept(stored, sent);
    reply.code(accepted.status);
    return accepted.body;
  } catch (error) {
    const { status, body } = vendor.refuse(refusalOf(error, request), parameters);
    if (status === 503) reply.header("retry-after", "1");
    reply.code(status);
    return body;
  }
}
