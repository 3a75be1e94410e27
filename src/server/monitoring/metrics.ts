import type { FastifyInstance, FastifyRequest } from "fastify";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Folder } from "../../library/folder.ts";
import type { Context } from "../../operations/operation.ts";
import type { KafkaStatus } from "../../sources/kafka/progress.ts";
import type { JobStatus } from "../../store/folder/upkeep-record.ts";
import { requireCaller } from "../auth/authenticator.ts";
import { hasProxyHeader } from "../http/proxies.ts";
import { type Figures, ProjectFigures } from "./project-figures.ts";

/** Times every route added after it, and serves `/metrics`. A key sees its own project; a local scraper, the sum of all. */
export function addMetrics(app: FastifyInstance, { folder, kafka }: Pick<Context, "folder" | "kafka">): void {
  const ofProcess = new Registry();
  collectDefaultMetrics({ register: ofProcess });
  const requests = new Histogram({
    name: "footfall_request_seconds",
    help: "Time to reply, by route and status",
    labelNames: ["route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [ofProcess],
  });
  app.addHook("onResponse", (request, reply, done) => {
    requests.observe(
      { route: request.routeOptions.url ?? "unknown", status: reply.statusCode },
      reply.elapsedTime / 1_000,
    );
    done();
  });

  const projectFigures = new ProjectFigures(folder);
  app.get("/metrics", async (request, reply) => {
    const isKeyless = isLocalScraper(request);
    const names = isKeyless ? folder.projects().map(({ name }) => name) : [requireCaller(request, "read").projectName];
    const { figures, unread } = await projectFigures.of(names);
    const registry = Registry.merge([ofProcess]);
    addProjects(registry, figures);
    gauge(registry, "footfall_unread_projects", "Projects too broken or slow to give their figures").set(unread);
    addUpkeep(
      registry,
      folder.upkeep.statuses().filter(({ project }) => names.includes(project)),
      isKeyless,
    );
    if (folder.lake) addLake(registry, figures);
    if (kafka && names.includes(kafka.projectName)) addKafka(registry, kafka.status());
    return reply.type(registry.contentType).send(await registry.metrics());
  });
}

/** A proxy on this machine also connects from loopback, but says so, passes on a public host name, or like nginx speaks HTTP/1.0. */
function isLocalScraper(request: FastifyRequest): boolean {
  const { headers, ip, hostname, raw } = request;
  if (raw.httpVersion === "1.0") return false;
  const isLoopback = (host: string): boolean => /^((::ffff:)?127(\.\d+){3}|\[?::1]?|localhost)$/.test(host);
  return !headers.authorization && isLoopback(ip) && isLoopback(hostname) && !hasProxyHeader(request);
}

function addProjects(registry: Registry, figures: readonly Figures[]): void {
  const counter = (name: string, help: string, label: string): Counter =>
    new Counter({ name, help, labelNames: ["source", label], registers: [registry] });
  const received = counter("footfall_received_total", "Live facts, by source and by what became of them", "outcome");
  const ignored = counter("footfall_ignored_total", "What sources sent that Footfall does not store", "what");
  const events = gauge(registry, "footfall_events", "Stored events, fresh or sealed", ["state"]);
  const eventFiles = gauge(registry, "footfall_segments", "Event files");
  const bytes = gauge(registry, "footfall_segment_bytes", "Size of the event files");
  const quarantined = gauge(registry, "footfall_quarantined", "What waits for an admin, by kind", ["kind"]);
  for (const { sources, size, quarantine } of figures) {
    for (const traffic of sources) {
      const { source } = traffic;
      for (const outcome of ["events", "repeats", "identity", "rejects"] as const)
        received.inc({ source, outcome }, traffic[outcome]);
      for (const { what, count } of traffic.ignored) ignored.inc({ source, what }, count);
    }
    events.inc({ state: "fresh" }, size.freshEvents);
    events.inc({ state: "sealed" }, size.sealedEvents);
    eventFiles.inc(size.segments);
    bytes.inc(size.segmentBytes);
    quarantined.inc({ kind: "events" }, quarantine.events);
    quarantined.inc({ kind: "links" }, quarantine.links);
    quarantined.inc({ kind: "erasure_requests" }, quarantine.erasureRequests);
  }
}

/** A caller with no key gets sums, and learns no project's name. */
function addUpkeep(registry: Registry, statuses: readonly JobStatus[], isKeyless: boolean): void {
  const labelNames = ["project", "job"];
  const failing = gauge(registry, "footfall_upkeep_failing", "Projects where the job's last try failed", labelNames);
  const lastSuccess = gauge(
    registry,
    "footfall_upkeep_last_success_timestamp_seconds",
    "When the job last succeeded",
    labelNames,
  );
  // Newest first, so that where projects share a label, the oldest success is set last.
  const newestFirst = statuses.toSorted((a, b) => (b.succeededAt ?? "").localeCompare(a.succeededAt ?? ""));
  for (const { project, job, succeededAt, failure } of newestFirst) {
    const labels = isKeyless ? { job } : { project, job };
    failing.inc(labels, failure ? 1 : 0);
    if (succeededAt) lastSuccess.set(labels, Date.parse(succeededAt) / 1_000);
  }
}

function addLake(registry: Registry, figures: readonly Figures[]): void {
  const held = gauge(registry, "footfall_lake_held", "Events and profile writes whose repeat check waits for the lake");
  let oldestMs = Date.now();
  for (const { lake } of figures) {
    held.inc(lake?.held ?? 0);
    oldestMs = Math.min(oldestMs, lake?.asOf ? Date.parse(lake.asOf) : performance.timeOrigin);
  }
  gauge(registry, "footfall_lake_lag_seconds", "Age of the oldest snapshot that questions see").set(
    (Date.now() - oldestMs) / 1_000,
  );
}

function addKafka(registry: Registry, { topic, connected, expiredOffsets, partitions }: KafkaStatus): void {
  const set = (name: string, help: string, value: number) =>
    gauge(registry, name, help, ["topic"]).set({ topic }, value);
  set("footfall_kafka_connected", "1 while Kafka is being read", Number(connected));
  set("footfall_kafka_expired_offsets", "Offsets that expired before they were read", expiredOffsets);
  const lags = gauge(registry, "footfall_kafka_lag", "Offsets not yet stored", ["topic", "partition"]);
  for (const { partition, lag } of partitions) lags.set({ topic, partition }, Number(lag));
}

function gauge(registry: Registry, name: string, help: string, labelNames: string[] = []): Gauge {
  return new Gauge({ name, help, labelNames, registers: [registry] });
}

export type Health = { status: "ok" } | { status: "degraded"; upkeep: "failing"; jobs: string[] };

/**
 * `/health` is 200 for as long as the server answers: a restart would not mend a failing job, and would stop collection.
 * It needs no key, so it names no project.
 */
export function addHealth(app: FastifyInstance, folder: Folder): void {
  app.get("/health", async (): Promise<Health> => {
    const jobs = [...new Set(folder.upkeep.failing().map(({ job }) => job))].sort();
    return jobs.length === 0 ? { status: "ok" } : { status: "degraded", upkeep: "failing", jobs };
  });
}
