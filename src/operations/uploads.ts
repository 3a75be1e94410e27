import * as z from "zod";
import { UPLOAD_LIMITS } from "../library/upload-limits.ts";
import type { Upload } from "../library/uploads.ts";
import { FootfallError } from "../model/errors.ts";
import { importOptionsSchema } from "../sources/files/job/options.ts";
import { auditImport } from "./imports.ts";
import { type Context, checkRequest, id, type OperationInfo, operation, project } from "./operation.ts";

const ids = z.array(id).min(1).max(UPLOAD_LIMITS.waiting);
/** `select` runs SQL on the server, which only the operator may do. */
const options = importOptionsSchema.omit({ select: true }).default({});

/** It is not in the table of operations, because its body is a stream of bytes. See `receiveUpload`. */
export const RECEIVE_UPLOAD = {
  route: "POST /api/uploads",
  summary: "Upload a file, as the body, to preview and import it",
  access: "admin",
  input: z.strictObject({
    name: z
      .string()
      .min(1)
      .max(4_096)
      .describe("What messages call the file. Folders in it may give the keys of a partition."),
  }),
} as const satisfies OperationInfo;

/** `openBody` is called only once the request has passed its checks. */
export async function receiveUpload(
  input: unknown,
  context: Pick<Context, "folder" | "projectName" | "access">,
  openBody: () => { bytes: number; body: AsyncIterable<Buffer> },
): Promise<Upload> {
  const { name } = checkRequest(RECEIVE_UPLOAD, input, context);
  const { folder, projectName } = context;
  // An owner may name a project that does not exist.
  folder.project(projectName);
  const { bytes, body } = openBody();
  return folder.uploads.receive(projectName, name, bytes, body);
}

export const UPLOAD_OPERATIONS = {
  previewUpload: operation({
    route: "POST /api/uploads/preview",
    summary: "Show an upload's first rows, and how these options would read them",
    access: "admin",
    input: z.strictObject({ id, options }),
    run: (input, context) =>
      usingUploads(context, [input.id], async ([file]) => {
        const { problem, ...preview } = await project(context).previewImport(file, input.options, context);
        return { ...preview, problem: problem && { ...problem, message: withoutPaths(problem.message, context) } };
      }),
    audit: false,
  }),
  importUploads: operation({
    route: "POST /api/uploads/import",
    summary: "Store uploads as one import. They stay if it fails, or is a dry run",
    access: "admin",
    input: z.strictObject({ ids, options }),
    run: (input, context) =>
      usingUploads(context, input.ids, async (files) => {
        const report = await project(context).import(files, input.options, context);
        if (!report.dryRun) await context.folder.uploads.discard(context.projectName, input.ids);
        return report;
      }),
    audit: (_, report) => auditImport(report),
  }),
  discardUploads: operation({
    route: "POST /api/uploads/discard",
    summary: "Remove uploads without importing them",
    access: "admin",
    input: z.strictObject({ ids }),
    run: async (input, { folder, projectName }) => ({
      discarded: await folder.uploads.discard(projectName, input.ids),
    }),
    audit: false,
  }),
};

async function usingUploads<T>(
  context: Context,
  uploadIds: readonly string[],
  work: (files: { path: string; name: string }[]) => Promise<T>,
): Promise<T> {
  try {
    return await context.folder.uploads.using(context.projectName, uploadIds, work);
  } catch (error) {
    if (!(error instanceof FootfallError)) throw error;
    const { code, kind, path, cause } = error;
    throw new FootfallError(code, withoutPaths(error.message, context), { kind, path, cause });
  }
}

/** The errors of DuckDB and Node contain the server's paths, which callers must not see. */
function withoutPaths(message: string, { folder }: Context): string {
  return message.replaceAll(folder.path, "\0").replace(/["']?\0[^\s"']*["']?/g, "the upload");
}
