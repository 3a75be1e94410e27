import * as z from "zod";
import { WEEK_START_NAMES } from "../../model/calendar.ts";
import { DURATION } from "../../model/duration.ts";
import { teamSchema } from "../folder/team.ts";

/** One project, as of one commit. */
const copySchema = z.object({
  entry: z.object({
    name: z.string().regex(/^[\w-]+$/),
    id: z.uuid().optional(),
    timezone: z.string(),
    weekStart: z.enum(WEEK_START_NAMES).optional(),
    sessionTimeout: z.string().regex(DURATION).optional(),
    isDemo: z.boolean(),
    keys: z.object({ write: z.string(), read: z.string(), secret: z.string() }),
  }),
  /** Older than its generation's, if the project could not be backed up since. */
  takenAt: z.string(),
  /** The id of the data folder that made it. */
  folderId: z.string(),
  /** The revision of the commit that it shows. */
  revision: z.int(),
  events: z.int(),
  /** The most events in any of the project's copies since it last shrank a lot. */
  mostEvents: z.int(),
  /** Whether the backup must have a log of the project's erasures. Format 1 wrote none. */
  hasErasureLog: z.boolean(),
  files: z.array(
    z.object({ name: z.string().regex(/^(segments|tables)\/[\w-]+\.parquet$/), bytes: z.int(), checksum: z.int() }),
  ),
});

const generationSchema = z.object({
  number: z.int(),
  takenAt: z.string(),
  projects: z.array(copySchema),
  /** The projects that could not be backed up. Each has its last good copy in `projects`, if it ever had one. */
  failed: z.array(z.object({ project: z.string(), cause: z.string() })),
  /** The data folder's list of removed projects. */
  removed: z.array(z.string().regex(/^[\w-]+$/)),
  team: teamSchema.optional(),
  /** The size and checksum of its copy of the audit log, if there was one. */
  auditLog: z.object({ bytes: z.int(), checksum: z.int() }).optional(),
  /** Set on a generation that has data which later ones lack. It is not dropped before `until`. */
  hold: z.object({ until: z.string(), reasons: z.array(z.string()) }).nullable(),
});

const manifestSchema = z.object({
  /** The id of the data folder that backs up here. */
  folderId: z.string(),
  /** Where that data folder was at the last backup. */
  dataPath: z.string().optional(),
  /** How many generations were last asked for. */
  keep: z.int().optional(),
  /** Oldest first. There are none until the first backup is whole. */
  generations: z.array(generationSchema),
});

const firstFormatSchema = z.object({
  folderId: z.string(),
  takenAt: z.string().nullable(),
  projects: z.array(copySchema.pick({ entry: true, revision: true, events: true, files: true })),
});

export type Manifest = z.infer<typeof manifestSchema>;
export type Generation = z.infer<typeof generationSchema>;
export type ProjectCopy = z.infer<typeof copySchema>;
export type BackedUpFile = ProjectCopy["files"][number];
/** What tells a project from every other, one of the same name included. */
export type ProjectIdentity = Pick<ProjectCopy["entry"], "name" | "id">;

/** A backup of format 1 is read as one generation. Its files lie where they would today, so only the manifest changes. */
export function parseManifest(format: number, json: unknown): Manifest {
  if (format > 1) return manifestSchema.parse(json);
  const { folderId, takenAt, projects } = firstFormatSchema.parse(json);
  if (takenAt === null) return { folderId, generations: [] };
  const copies = projects.map((copy) => ({
    ...copy,
    takenAt,
    folderId,
    mostEvents: copy.events,
    hasErasureLog: false,
  }));
  return { folderId, generations: [{ number: 1, takenAt, projects: copies, failed: [], removed: [], hold: null }] };
}

export function copyIn(generation: Generation | undefined, project: ProjectIdentity): ProjectCopy | undefined {
  return generation?.projects.find(({ entry }) => entry.name === project.name && entry.id === project.id);
}
