import * as z from "zod";
import { type Caller, hasAccess, ROLES } from "../../model/access.ts";
import { FootfallError } from "../../model/errors.ts";
import { compareText, counted, quoted, suggestion } from "../../model/text.ts";
import { type DataFolder, generateKey } from "../../store/folder/data-folder.ts";
import type { Team, Token } from "../../store/folder/team.ts";
import { digest } from "./secrets.ts";

const MOST_TOKENS = 500;

export const tokenNameSchema = z
  .string()
  .trim()
  .regex(/^\P{C}{1,100}$/u, "use 1 to 100 characters, on one line.")
  .describe("What it is for, such as `deploy`.");

export const newTokenSchema = z.strictObject({ name: tokenNameSchema, role: z.enum(ROLES) });

export type ListedToken = Omit<Token, "project" | "hash" | "makerId">;

/** Named keys for programs, each with a role in one project. Admins see and revoke them all, and analysts their own. */
export class Tokens {
  readonly #data: () => DataFolder;

  constructor(data: () => DataFolder) {
    this.#data = data;
  }

  list(caller: Caller): ListedToken[] {
    this.#data().entry(caller.projectName);
    return tokensOf(this.#data().team, caller)
      .map(({ name, role, createdBy, createdAt, lastUsedOn }) => ({ name, role, createdBy, createdAt, lastUsedOn }))
      .sort((a, b) => compareText(a.name, b.name));
  }

  /** Resolves to the token itself, which is not stored. */
  async add({ name, role }: z.output<typeof newTokenSchema>, caller: Caller): Promise<string> {
    const { projectName: project, accountId: makerId, by: createdBy } = caller;
    const data = this.#data();
    // Otherwise revoking a token that has leaked would not be the end of it.
    if (caller.isToken) throw forbidden("A token cannot make tokens. Log in, or use the command line.");
    if (!hasAccess(caller, role)) throw forbidden("A token cannot have a higher role than your own.");
    const token = generateKey("token");
    await data.changeTeam((team) => {
      data.entry(project);
      const others = team.tokens.filter((other) => other.project === project);
      if (others.some((other) => other.name === name))
        throw new FootfallError("name_taken", `There is already a token ${quoted(name)}.`, { path: "name" });
      if (others.length >= MOST_TOKENS)
        throw new FootfallError(
          "too_large",
          `A project has at most ${counted(MOST_TOKENS, "token")}. Revoke one first.`,
        );
      const createdAt = new Date().toISOString();
      const added = { project, name, role, hash: digest(token), makerId, createdBy, createdAt };
      return { ...team, tokens: [...team.tokens, added] };
    });
    return token;
  }

  revoke(name: string, caller: Caller): Promise<void> {
    return this.#data().changeTeam((team) => {
      const own = tokensOf(team, caller);
      const revoked = own.find((token) => token.name === name);
      if (revoked) return { ...team, tokens: team.tokens.filter((token) => token !== revoked) };
      const names = own.map((token) => token.name);
      const message = `There is no token ${quoted(name)}.${suggestion(name, names)}`;
      throw new FootfallError("not_found", message, { kind: "missing" });
    });
  }

  /** Who a request with this token is from, if it is one. */
  use(secret: string): Caller | undefined {
    const data = this.#data();
    const hash = digest(secret);
    const token = data.team.tokens.find((one) => one.hash === hash);
    if (!token) return undefined;
    const today = new Date().toISOString().slice(0, 10);
    if (token.lastUsedOn !== today) {
      // In place, so that the requests which come during the save start no other. A failed save loses only this date.
      token.lastUsedOn = today;
      data.changeTeam((team) => team).catch(() => {});
    }
    const maker = data.team.accounts.find(({ id }) => id === token.makerId);
    const by = `the token ${quoted(token.name)}${maker ? ` of ${maker.email}` : ""}`;
    return { access: token.role, projectName: token.project, by, accountId: token.makerId, isToken: true };
  }
}

function tokensOf({ tokens }: Team, caller: Caller): Token[] {
  const isOwn = ({ makerId }: Token): boolean =>
    !caller.isToken && makerId !== undefined && makerId === caller.accountId;
  return tokens.filter((token) => token.project === caller.projectName && (hasAccess(caller, "admin") || isOwn(token)));
}

function forbidden(message: string): FootfallError {
  return new FootfallError("forbidden", message, { kind: "forbidden" });
}
