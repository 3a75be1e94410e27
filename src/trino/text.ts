import type { Sql } from "sql-template-tag";

/** Trino's protocol binds no values. So in a text, every character that could mean anything goes by its number. */
export function trinoText({ strings, values }: Sql): string {
  const literal = (text: string): string => {
    const escaped = text
      .toWellFormed()
      .replace(
        /[^\p{L}\w ./:,=@+-]/gu,
        (character) => `\\+${(character.codePointAt(0) as number).toString(16).padStart(6, "0")}`,
      );
    return escaped === text ? `'${text}'` : `U&'${escaped}'`;
  };
  return strings.map((piece, i) => (i === 0 ? piece : literal(values[i - 1] as string) + piece)).join("");
}
