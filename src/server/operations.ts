import { z } from "zod";
import type { Folder } from "../library/folder.ts";
import type { Project } from "../library/project.ts";
import { FootfallError } from "../model/errors.ts";
import { validate } from "../model/validation.ts";
import type { Answer, Question } from "../query/ask.ts";
import type { ImportProgress } from "../sources/files/import-files.ts";
import { importInputSchema, importOptionsSchema } from "../sources/files/options.ts";
import type { KafkaStatus } from "../sources/kafka/reader.ts";

/** `operator` is whoever can read the data folder: the command line, with the token that the server leaves there. */
export type Access = "read" | "secret" | "operator";

export interface Context {
  readonly folder: Folder;
  readonly projectName: string;
  readonly signal: AbortSignal;
  /** Set where a server reads Kafka. */
  readonly kafka?: { readonly projectName: string; status(): KafkaStatus };
  readonly onProgress?: (progress: ImportProgress) => void;
}

export interface Operation<Schema extends z.ZodType = z.ZodType, Output = unknown> {
  readonly route: `${"GET" | "POST"} /api/${string}`;
  readonly summary: string;
  readonly access: Access;
  /** Of the query string for GET, and of the JSON body for POST. */
  readonly input: Schema;
  run(input: z.output<Schema>, context: Context): Promise<Output>;
}

function operation<Schema extends z.ZodType, Output>(definition: Operation<Schema, Output>): Operation<Schema, Output> {
  return definition;
}

const nothing = z.strictObject({});
const id = z.string().trim().min(1);
const count = z.coerce.number<number | string>().int().min(1);
const project = ({ folder, projectName }: Context): Project => folder.project(projectName);

/** Everything that can be done to a running Footfall. The server routes to these, and the command line calls the same. */
export const OPERATIONS = {
  query: operation({
    route: "POST /api/query",
    summary: "Answer a question, or a list of them",
    access: "read",
    input: z.unknown(),
    run: (input, context): Promise<Answer | Answer[]> =>
      Array.isArray(input) ? answerEach(input, context) : project(context).query(input as Question, context),
  }),
  vocabulary: operation({
    route: "GET /api/vocabulary",
    summary: "List the event names and properties in use",
    access: "read",
    input: nothing,
    run: (_, context) => project(context).vocabulary(),
  }),
  sources: operation({
    route: "GET /api/sources",
    summary: "Show what each live source has sent, and how far Kafka is read",
    access: "read",
    input: nothing,
    run: async (_, context) => ({
      sources: await project(context).sources(),
      kafka: context.kafka?.projectName === context.projectName ? context.kafka.status() : null,
    }),
  }),
  person: operation({
    route: "GET /api/person",
    summary: "Show a person's ids, properties and links",
    access: "read",
    input: z.strictObject({ id }),
    run: (input, context) => project(context).person(input.id),
  }),
  merge: operation({
    route: "POST /api/identity/merge",
    summary: "Join two user ids",
    access: "secret",
    input: z.strictObject({ userIds: z.tuple([id, id]) }),
    run: async ({ userIds }, context) => {
      await project(context).merge(...userIds);
      return project(context).person(userIds[0]);
    },
  }),
  unlink: operation({
    route: "POST /api/identity/unlink",
    summary: "Remove a link or a merge",
    access: "secret",
    input: z.strictObject({ from: id, to: id }),
    run: ({ from, to }, context) => project(context).unlink(from, to),
  }),
  imports: operation({
    route: "GET /api/imports",
    summary: "List the imports",
    access: "read",
    input: nothing,
    run: (_, context) => project(context).imports(),
  }),
  importFiles: operation({
    route: "POST /api/imports/files",
    summary: "Import files from the server's own disk",
    access: "operator",
    input: z.strictObject({
      inputs: z.array(importInputSchema),
      options: importOptionsSchema,
    }),
    run: async ({ inputs, options }, context) => {
      if (!options.dryRun) await context.folder.addProject(context.projectName);
      return project(context).import(inputs, options, context);
    },
  }),
  undoImport: operation({
    route: "POST /api/imports/undo",
    summary: "Take an import back",
    access: "secret",
    input: z.strictObject({ id: count }),
    run: (input, context) => project(context).undoImport(input.id),
  }),
  rejects: operation({
    route: "GET /api/rejects",
    summary: "List the rows and calls that could not be read",
    access: "read",
    input: z.strictObject({ limit: count.max(1_000_000).optional(), importId: count.optional() }),
    run: (input, context) => project(context).rejects(input),
  }),
  compact: operation({
    route: "POST /api/compact",
    summary: "Seal fresh events, merge small segments and fold the index",
    access: "secret",
    input: nothing,
    run: (_, context) => project(context).compact(context),
  }),
  keys: operation({
    route: "GET /api/keys",
    summary: "Show the project's keys",
    access: "secret",
    input: nothing,
    run: async (_, { folder, projectName }) => folder.keys(projectName),
  }),
  rotateKey: operation({
    route: "POST /api/keys/rotate",
    summary: "Replace one key with a new one",
    access: "secret",
    input: z.strictObject({ kind: z.enum(["write", "read", "secret"]) }),
    run: async ({ kind }, { folder, projectName }) => {
      await folder.setKey(projectName, kind);
      return folder.keys(projectName);
    },
  }),
  projects: operation({
    route: "GET /api/projects",
    summary: "List the projects",
    access: "operator",
    input: nothing,
    run: async (_, { folder }) => folder.projects(),
  }),
  addProject: operation({
    route: "POST /api/projects/add",
    summary: "Create a project",
    access: "operator",
    input: z.strictObject({ name: z.string(), timezone: z.string().optional() }),
    run: async ({ name, timezone }, { folder }) => {
      if (await folder.addProject(name, { timezone })) return folder.projects();
      throw new FootfallError("project_exists", `There is already a project "${name}".`);
    },
  }),
  setTimezone: operation({
    route: "POST /api/projects/set",
    summary: "Change a project's time zone",
    access: "operator",
    input: z.strictObject({ name: z.string(), timezone: z.string() }),
    run: async ({ name, timezone }, { folder }) => {
      await folder.setTimezone(name, timezone);
      return folder.projects();
    },
  }),
  removeProject: operation({
    route: "POST /api/projects/remove",
    summary: "Delete a project and everything in it",
    access: "operator",
    input: z.strictObject({ name: z.string() }),
    run: async ({ name }, { folder }) => {
      await folder.removeProject(name);
      return folder.projects();
    },
  }),
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = z.input<(typeof OPERATIONS)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]["run"]>>;

export async function perform({ input: schema, run }: Operation, input: unknown, context: Context): Promise<unknown> {
  return run(validate(schema, input, "request"), context);
}

async function answerEach(questions: readonly unknown[], context: Context): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const [i, question] of questions.entries()) {
    try {
      answers.push(await project(context).query(question as Question, context));
    } catch (error) {
      if (!(error instanceof FootfallError)) throw error;
      const path = error.path === undefined ? `[${i}]` : `[${i}].${error.path}`;
      throw new FootfallError(error.code, `Question ${i + 1}: ${error.message}`, { kind: error.kind, path });
    }
  }
  return answers;
}
