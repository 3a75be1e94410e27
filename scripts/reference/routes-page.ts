import { QUESTION_LIMITS } from "../../src/query/limits.ts";
import { FieldTables, type Row } from "./field-tables.ts";
import { type Components, choicesOf, itemOf, nameOf, resolve, type Schema } from "./json-schema.ts";
import { code, linkTo, listOf, page, sentence, table } from "./markdown.ts";
import { ACCESS } from "./openapi.ts";
import type { Route, RouteGroup } from "./routes.ts";

const INTRODUCTION = [
  "This page lists every route, with what it takes and the top-level fields of its answer. [The HTTP API](http.md) has what they share: keys, errors and limits. A server gives the answers' full shapes in OpenAPI, at `GET /api/openapi.json`. A type with a capital letter, such as `ImportReport`, has that name there.",
  "A route needs one of the project's [keys](http.md#keys), unless it is for those who run the server. An **owner** has [logged in with a link](../operate/logging-in.md#the-first-run-link). The **operator's token** is in the data folder's `server.json`, and the [command line](cli.md#choosing-the-data) sends it for you.",
  "With `dryRun`, a route says what it would do, and changes nothing. A meaning that names a flag, such as `--source`, means the field of that name.",
];

export function routesPage(groups: readonly RouteGroup[], components: Components): string {
  const sections = new RouteSections(components);
  return page("Routes", [
    ...INTRODUCTION,
    `The routes are in these groups: ${listOf(
      groups.map(({ title }) => linkTo(title)),
      "and",
    )}.`,
    ...groups.flatMap(({ title, introduction = "", routes }) => [
      `## ${title}`,
      introduction,
      ...(routes.some(({ answer }) => answer) ? routes.flatMap((route) => sections.of(route)) : [summaryTable(routes)]),
    ]),
  ]);
}

function titleOf({ method, path }: Route): string {
  return code(`${method} ${path}`);
}

/** For routes that have no shapes of their own to show. Those that do the same share a row. */
function summaryTable(routes: readonly Route[]): string {
  const summaries = [...new Set(routes.map(({ summary }) => summary))];
  return table(
    summaries.map((summary) => {
      const alike = routes.filter((route) => route.summary === summary);
      return { Route: alike.map(titleOf).join(", "), For: summary };
    }),
  );
}

/** Writes each route's section. An answer's fields are listed at the first route that gives it. */
class RouteSections {
  readonly #components: Components;
  readonly #tables: FieldTables;
  readonly #firstToGive = new Map<string, Route>();

  constructor(components: Components) {
    this.#components = components;
    this.#tables = new FieldTables(components, "fields.md");
  }

  of(route: Route): string[] {
    const { summary, access, answer } = route;
    return [
      `### ${titleOf(route)}`,
      `${sentence(summary)} Needs ${ACCESS[access].needs}.`,
      ...this.#input(route),
      ...(answer ? this.#answer(route, answer) : []),
    ];
  }

  #input(route: Route): string[] {
    const { query, body } = route;
    if (route.operationId === "query") {
      const most = QUESTION_LIMITS.perRequest.toLocaleString("en-US");
      return [`**Body:** a [question](fields.md), or a list of up to ${most}.`];
    }
    const rows = this.#tables.input(query ?? (body as Schema | undefined) ?? {}, linkTo(titleOf(route)));
    return rows.length === 0 ? [] : listFields(query ? "**Query string:**" : "**Body:**", rows);
  }

  #answer(route: Route, answer: Schema): string[] {
    if (route.operationId === "query")
      return ["**Answer:** the question's answer, or a list of them. [Fields](fields.md) has those of each kind."];
    const item = itemOf(answer);
    const shape = item ?? answer;
    const isObject = choicesOf(resolve(shape, this.#components)).every(({ properties }) => properties);
    if (!isObject) return [`**Answer:** ${item ? "a " : ""}${this.#tables.typeOf(answer)}.`];

    const name = nameOf(shape);
    const noun = name ? code(name) : item ? "objects" : "an object";
    const opening = `**Answer:** ${item ? "a list of " : ""}${noun}`;
    const first = name && this.#firstToGive.get(name);
    if (first) return [`${opening}, as from ${linkTo(titleOf(first))}.`];
    if (name) this.#firstToGive.set(name, route);
    return listFields(`${opening}, with`, this.#tables.answer(shape));
  }
}

/** A few fields that need no explaining make a sentence, and any others a table. */
function listFields(opening: string, rows: readonly Row[]): string[] {
  const isPlain = ({ Default, Limit, Meaning }: Row): boolean =>
    !Meaning && !Limit && ["", "required"].includes(Default);
  if (rows.length > 3 || !rows.every(isPlain)) return [opening.replace(/with$/, "with these fields."), table(rows)];
  const fields = rows.map(({ Field, Type, Default }) => `${Field} (${Default ? `${Type}; ${Default}` : Type})`);
  return [`${opening} ${listOf(fields, "and")}.`];
}
