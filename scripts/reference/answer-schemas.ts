// The shapes of answers are written once, as TypeScript types. This turns them into JSON Schema.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import {
  API,
  type Checker,
  ElementFlags,
  isTupleType,
  SymbolFlags,
  type Type,
  TypeFlags,
  type TypeReference,
  type Symbol as TypeSymbol,
} from "typescript/sync";
import type { Answers } from "./answers.ts";
import { TERMS } from "./input-schemas.ts";
import { type Components, refTo, type Schema } from "./json-schema.ts";

const SOURCE = join(import.meta.dirname, "../../src");
const ANSWERS_FILE = join(import.meta.dirname, "answers.ts");

export interface AnswerSchemas {
  readonly answers: Record<keyof Answers, Schema>;
  readonly components: Components;
}

/** Starts the compiler, which takes a few seconds. */
export function readAnswerSchemas(): AnswerSchemas {
  // The library's names come first, so that a type is called the same there and in OpenAPI.
  const namingFiles = [join(SOURCE, "index.ts"), ...filesIn(join(SOURCE, "query"))];
  const api = new API({ cwd: join(SOURCE, "..") });
  try {
    const { options } = api.parseConfigFile(join(SOURCE, "../tsconfig.json"));
    const { checker } = api.createProgram([ANSWERS_FILE, ...namingFiles], options).getProject();
    const converter = new TypeConverter(
      checker,
      namingFiles.flatMap((file) => typesExportedBy(file, checker)),
    );
    const [all] = typesExportedBy(ANSWERS_FILE, checker);
    const answers = checker
      .getDeclaredTypeOfSymbol(all)
      .getProperties()
      .map((route) => [route.name, converter.schemaOf(checker.getTypeOfSymbol(route))]);
    return { answers: Object.fromEntries(answers), components: converter.components };
  } finally {
    api.close();
  }
}

function filesIn(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => name.endsWith(".ts"))
    .sort()
    .map((name) => join(folder, name));
}

function typesExportedBy(file: string, checker: Checker): TypeSymbol[] {
  return checker
    .getExportsOfModule(checker.getSymbolOfSourceFile(file) as TypeSymbol)
    .map((symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
    .filter(({ flags }) => flags & (SymbolFlags.Interface | SymbolFlags.TypeAlias));
}

/** Describes what `JSON.stringify` makes of a type. A type that has a name becomes a component. */
class TypeConverter {
  readonly components: Components = {};
  readonly #checker: Checker;
  /** The compiler forgets an alias such as `z.output<typeof schema>`, so these are looked up by their types. */
  readonly #exported = new Map<string, TypeSymbol>();
  readonly #componentNames = new Map<string, string>();

  constructor(checker: Checker, exported: readonly TypeSymbol[]) {
    this.#checker = checker;
    for (const symbol of exported) {
      const key = keyOf(membersOf(checker.getDeclaredTypeOfSymbol(symbol)));
      if (!this.#exported.has(key)) this.#exported.set(key, symbol);
    }
  }

  schemaOf(type: Type): Schema {
    const members = membersOf(type).filter((member) => !isAbsent(member));
    const key = keyOf(members);
    const symbol = this.#exported.get(key) ?? ownSymbolOf(members.length === 1 ? members[0] : type);
    if (!symbol || !members.some(isStructure)) return this.#union(members);

    // Definitions are given back as they were sent, and those shapes are described by their schemas.
    if (TERMS.some(({ component }) => component === symbol.name)) return refTo(symbol.name);

    let name = this.#componentNames.get(key);
    if (name === undefined) {
      name = symbol.name;
      for (let n = 2; name in this.components; n++) name = `${symbol.name}${n}`;
      // Before its parts are converted, since one of them may be the type itself.
      this.#componentNames.set(key, name);
      this.components[name] = {};
      const shape = members.length === 1 ? this.#single(members[0]) : this.#union(members);
      this.components[name] = { ...this.#descriptionOf(symbol), ...shape };
    }
    return refTo(name);
  }

  #union(members: readonly Type[]): Schema {
    if (members.length === 1) return this.#single(members[0]);
    const values = members.flatMap((member) => (member.isLiteralType() ? [member.value as string] : []));
    const isBoolean = values.filter((value) => typeof value === "boolean").length === 2;
    const listed = values.filter((value) => !isBoolean || typeof value !== "boolean");
    const others = members.filter((member) => !member.isLiteralType()).sort((a, b) => +isNull(a) - +isNull(b));
    const choices: Schema[] = [
      ...(listed.length > 0 ? [{ enum: listed }] : []),
      ...(isBoolean ? [{ type: "boolean" as const }] : []),
      ...others.map((member) => this.schemaOf(member)),
    ];
    if (choices.length === 0) throw new Error("An answer cannot be undefined: give null or an object.");
    return choices.length === 1 ? choices[0] : { anyOf: choices };
  }

  #single(type: Type): Schema {
    if (type.isErrorType()) throw new Error("The type of an answer does not compile. Run `npm run typecheck`.");
    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
    if (type.isLiteralType()) return { const: type.value as string };
    if (type.flags & TypeFlags.StringLike) return { type: "string" };
    if (type.flags & TypeFlags.Number) return { type: "number" };
    if (isNull(type)) return { type: "null" };
    if (!isStructure(type) || type.getCallSignatures().length > 0)
      throw new Error(`An answer holds ${this.#checker.typeToString(type)}, which JSON cannot.`);
    if (isTupleType(type)) return this.#tuple(type, type.getTarget().elementFlags);
    if (this.#checker.isArrayType(type)) return { type: "array", items: this.#itemsOf(type as TypeReference)[0] };
    return this.#object(type);
  }

  #itemsOf(type: TypeReference): Schema[] {
    return this.#checker.getTypeArguments(type).map((item) => this.schemaOf(item));
  }

  #tuple(type: TypeReference, flags: readonly ElementFlags[]): Schema {
    const prefixItems = this.#itemsOf(type);
    const items = flags.at(-1) === ElementFlags.Rest ? prefixItems.pop() : false;
    const minItems = flags.filter((flag) => flag === ElementFlags.Required).length;
    return { type: "array", prefixItems, items, minItems };
  }

  #object(type: Type): Schema {
    const properties: Record<string, Schema> = {};
    const required: string[] = [];
    for (const property of propertiesOf(type)) {
      const value = this.#checker.getTypeOfSymbol(property);
      if (membersOf(value).every(isAbsent)) continue;
      properties[property.name] = { ...this.schemaOf(value), ...this.#descriptionOf(property) };
      if (!(property.flags & SymbolFlags.Optional) && !membersOf(value).some(isAbsent)) required.push(property.name);
    }
    const anyOther = type.getStringIndexType();
    return {
      type: "object",
      ...(Object.keys(properties).length > 0 && { properties }),
      ...(required.length > 0 && { required }),
      ...(anyOther && { additionalProperties: this.schemaOf(anyOther) }),
    };
  }

  #descriptionOf(symbol: TypeSymbol): Schema {
    const description = symbol.getDocumentationComment(this.#checker).replace(/\s+/g, " ").trim();
    return description ? { description } : {};
  }
}

function membersOf(type: Type): readonly Type[] {
  return type.isUnionType() ? type.getTypes() : [type];
}

/** Inherited ones first, since an `id` or a `name` is usually among them. */
function propertiesOf(type: Type): TypeSymbol[] {
  const inherited = type.isClassOrInterface() ? (type.getBaseTypes() ?? []).flatMap(propertiesOf) : [];
  return [...new Map([...inherited, ...type.getProperties()].map((property) => [property.name, property])).values()];
}

function keyOf(members: readonly Type[]): string {
  return members.map(({ id }) => id).join();
}

/** The interface or alias that declares a type. A generic one has no name for what it is with these arguments. */
function ownSymbolOf(type: Type): TypeSymbol | undefined {
  const alias = type.getAliasSymbol();
  if (alias) return type.getAliasTypeArguments().length === 0 ? alias : undefined;
  return type.isClassOrInterface() ? type.getSymbol() : undefined;
}

/** JSON leaves out a field that has such a value. */
function isAbsent({ flags }: Type): boolean {
  return (flags & (TypeFlags.Undefined | TypeFlags.Void | TypeFlags.Never)) !== 0;
}

function isNull({ flags }: Type): boolean {
  return (flags & TypeFlags.Null) !== 0;
}

function isStructure({ flags }: Type): boolean {
  return (flags & (TypeFlags.Object | TypeFlags.Intersection | TypeFlags.NonPrimitive)) !== 0;
}
