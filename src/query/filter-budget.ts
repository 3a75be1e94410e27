import { FootfallError } from "../model/errors.ts";
import { quoted } from "../model/text.ts";
import { badDefinition } from "./definitions/glossary.ts";
import type { DefinitionKind } from "./definitions/schema.ts";
import type { AmongFilter, DidFilter } from "./expr/schema.ts";
import { QUESTION_LIMITS } from "./limits.ts";

/** Holds one question's filters to their limits while they are planned, and finds circles of definitions. */
export class FilterBudget {
  /** The definitions that are being planned, from the outermost. */
  readonly #open: { readonly kind: DefinitionKind; readonly name: string }[] = [];
  readonly #passes = new Set<string>();
  readonly #sizes = new Map<object, number>();
  /** Within the question, or within the innermost definition. */
  #depth = 0;

  /** For a filter that holds others. */
  nested<T>(plan: () => T): T {
    if (++this.#depth > QUESTION_LIMITS.filterDepth)
      refuse(`Filters nest at most ${QUESTION_LIMITS.filterDepth} deep.`);
    const planned = plan();
    this.#depth--;
    return planned;
  }

  /** An error inside names the innermost definition. */
  inDefinition<T>(kind: DefinitionKind, name: string, plan: () => T): T {
    const start = this.#open.findIndex((open) => open.kind === kind && open.name === name);
    if (start >= 0) {
      const between = this.#open.slice(start + 1).map((open) => `the ${open.kind} ${quoted(open.name)}`);
      throw badDefinition(
        kind,
        name,
        `it refers to itself${between.length > 0 ? `, through ${between.join(" and ")}` : ""}.`,
      );
    }
    if (this.#open.push({ kind, name }) > QUESTION_LIMITS.definitionDepth) {
      const problem = `definitions can be built on one another at most ${QUESTION_LIMITS.definitionDepth} deep.`;
      throw badDefinition(this.#open[0].kind, this.#open[0].name, problem);
    }
    const depth = this.#depth;
    this.#depth = 0;
    try {
      return plan();
    } catch (error) {
      if (!(error instanceof FootfallError) || error.code === "bad_definition") throw error;
      throw badDefinition(
        kind,
        name,
        error.message.replace(/^./, (letter) => letter.toLowerCase()),
      );
    } finally {
      this.#depth = depth;
      this.#open.pop();
    }
  }

  /** Each different one costs a pass over events. */
  countPass(filter: DidFilter | AmongFilter): void {
    if (this.#passes.add(JSON.stringify(filter)).size > QUESTION_LIMITS.passes)
      refuse(`A question has at most ${QUESTION_LIMITS.passes} filters of did and among, with those of its segments.`);
  }

  /** Definitions that each use the next twice are short, and yet double the work at each step. */
  checkSize<Node extends object>(node: Node): Node {
    if (this.#sizeOf(node) <= QUESTION_LIMITS.planSize) return node;
    return refuse("The filters are too large once their definitions are written out. Use fewer, or simpler ones.");
  }

  #sizeOf(node: unknown): number {
    // Sessions are cut once, however often they are read.
    if (typeof node !== "object" || node === null || "timeoutMs" in node) return 0;
    const size = this.#sizes.get(node) ?? Object.values(node).reduce((sum, part) => sum + this.#sizeOf(part), 1);
    this.#sizes.set(node, size);
    return size;
  }
}

function refuse(message: string): never {
  throw new FootfallError("too_large", message);
}
