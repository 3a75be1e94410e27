import type { Folder } from "../library/folder.ts";
import type { Caller } from "../model/access.ts";
import { counted } from "../model/text.ts";
import { SQL_LIMITS } from "../query/sql.ts";
import { type Token, tokenize } from "./language/tokens.ts";
import { Named } from "./named.ts";
import type { Catalog } from "./queries/catalog.ts";
import type { Call, Query } from "./queries/query.ts";
import { type Budget, Result } from "./result.ts";
import type { Settings } from "./settings.ts";
import { prepare, type Statement, type Work } from "./statement.ts";
import type { Channel } from "./wire/channel.ts";
import { PostgresError } from "./wire/errors.ts";
import * as replies from "./wire/replies.ts";
import { type Binding, NO_BINDING, parseRequest, type Request } from "./wire/requests.ts";

const MESSAGE_BYTES = 1 << 20;

export interface SessionParts {
  readonly channel: Channel;
  readonly settings: Settings;
  readonly folder: Folder;
  readonly catalog: Catalog;
  readonly budget: Budget;
  /** Checks the password again, and throws if it no longer holds. */
  caller(): Caller;
  /** What the client may be told of an error. */
  explain(error: unknown): PostgresError;
}

/** A statement with its parameters' values. A cursor is one too. */
interface Portal {
  readonly statement: Statement;
  readonly binding: Binding;
  /** It outlives its transaction. */
  readonly isHeld?: boolean;
  result?: Result;
}

/** One client that has logged in: its simple and extended queries, its statements and portals, and its transaction. */
export class Session {
  readonly #parts: SessionParts;
  readonly #channel: Channel;
  readonly #statements: Named<Statement>;
  readonly #portals: Named<Portal>;
  readonly #running = new Set<Promise<void>>();
  #transaction: replies.TransactionState = "idle";
  /** What the current message waits for. */
  #awaited: { abort(reason: unknown): void } | undefined;

  constructor(parts: SessionParts) {
    this.#parts = parts;
    this.#channel = parts.channel;
    this.#statements = new Named("prepared statement", parts.budget);
    this.#portals = new Named("cursor", parts.budget, ({ result }) => result?.abort(cancelled()));
    parts.channel.closed.addEventListener("abort", () => this.cancel());
  }

  cancel(): void {
    this.#awaited?.abort(cancelled());
  }

  /** Answers messages until the client says goodbye. It throws what ends the connection sooner. */
  async serve(): Promise<void> {
    try {
      await this.#ready();
      await this.#answerAll();
    } finally {
      this.#statements.deleteAll();
      this.#portals.deleteAll();
      await Promise.all(this.#running);
    }
  }

  async #answerAll(): Promise<void> {
    // After an error in an extended query, all is passed over until the next Sync.
    let isSkipping = false;
    for (;;) {
      const letter = await this.#channel.readLetter();
      const body = await this.#channel.readBody(MESSAGE_BYTES);
      if (letter === "X") return;
      if (isSkipping && letter !== "S") continue;
      isSkipping = false;
      try {
        await this.#answer(parseRequest(letter, body), body.length);
      } catch (thrown) {
        this.#channel.closed.throwIfAborted();
        const error = this.#parts.explain(thrown);
        if (error.details.isFatal) throw error;
        this.#channel.send(replies.errorReply(error));
        if (this.#transaction === "open") this.#transaction = "failed";
        isSkipping = true;
      }
      this.#awaited = undefined;
      if (letter === "Q" || letter === "S") {
        isSkipping = false;
        await this.#ready();
      } else if (letter === "H" || isSkipping || this.#channel.isFull) await this.#channel.flush();
    }
  }

  async #ready(): Promise<void> {
    if (this.#transaction === "idle") this.#endTransaction(true);
    for (const { name, value } of this.#parts.settings.takeChanges()) this.#channel.send(replies.setting(name, value));
    this.#channel.send(replies.ready(this.#transaction));
    await this.#channel.flush();
  }

  async #answer(request: Request, size: number): Promise<void> {
    const channel = this.#channel;
    switch (request.type) {
      case "query":
        return this.#simpleQuery(request.text, size);
      case "parse": {
        const [tokens, ...more] = statementsIn(request.text);
        if (more.length > 0) throw new PostgresError("syntax_error", "A prepared statement must be one statement.");
        const statement = this.#prepare(tokens, request.oids);
        this.#statements.add(request.name, statement, size + 8 * statement.oids.length);
        return channel.send(replies.PARSED);
      }
      case "bind":
        this.#portals.add(request.portal, portalOf(this.#statements.get(request.statement), request), size);
        return channel.send(replies.BOUND);
      case "describe":
        if (!request.isPortal) return this.#describeStatement(this.#statements.get(request.name));
        return channel.send((await this.#describePortal(this.#portals.get(request.name))) ?? replies.NO_DATA);
      case "execute":
        return this.#execute(this.#portals.get(request.portal), request.rows > 0 ? request.rows : Infinity, size);
      case "close":
        (request.isPortal ? this.#portals : this.#statements).delete(request.name);
        return channel.send(replies.CLOSED);
    }
  }

  async #simpleQuery(text: string, size: number): Promise<void> {
    for (const tokens of statementsIn(text)) {
      const portal = portalOf(this.#prepare(tokens, []), NO_BINDING);
      this.#portals.add("", portal, 0);
      const description = await this.#describePortal(portal);
      if (description) this.#channel.send(description);
      await this.#execute(portal, Infinity, size);
      if (this.#channel.isFull) await this.#channel.flush();
    }
  }

  #prepare(tokens: readonly Token[], oids: readonly number[]): Statement {
    return prepare(tokens, oids, this.#parts);
  }

  async #describeStatement(statement: Statement): Promise<void> {
    const { work } = statement;
    this.#admit(work);
    const stop = new AbortController();
    this.#awaited = stop;
    const description = "query" in work ? await work.query.describe(this.#call(stop.signal)) : statement;
    if (work.kind === "query" && "fields" in description) statement.told = description.fields;
    if (work.kind === "fetch") statement.told = await this.#resultOf(this.#portals.get(work.name))?.fields();
    this.#channel.send(replies.parameterTypes(description.oids));
    this.#channel.send(statement.told ? replies.rowDescription(statement.told) : replies.NO_DATA);
  }

  /** This starts the query, since its first rows tell its columns and Execute nearly always follows. */
  async #describePortal(portal: Portal): Promise<Buffer | undefined> {
    this.#admit(portal.statement.work);
    const fields = await this.#resultOf(portal)?.fields();
    portal.statement.told = fields;
    return fields && replies.rowDescription(fields, portal.binding.binaryColumns);
  }

  async #execute(portal: Portal, mostRows: number, size: number): Promise<void> {
    const { work, told } = portal.statement;
    this.#admit(work);
    const result = this.#resultOf(portal);
    if (!result) {
      const tag = this.#act(portal, size);
      return this.#channel.send(tag === undefined ? replies.EMPTY_QUERY : replies.completed(tag));
    }
    checkColumns(await result.fields(), told, portal.binding);
    if (work.kind === "fetch")
      return this.#channel.send(replies.completed(`FETCH ${await this.#sendRows(result, work.rows)}`));
    const count = await this.#sendRows(result, mostRows);
    const tag = work.kind === "query" && work.tag === "SHOW" ? "SHOW" : `SELECT ${count}`;
    // Waiting for the next row means that a client which reads just the most rows allowed still hears of an error.
    this.#channel.send((await result.hasMore()) ? replies.SUSPENDED : replies.completed(tag));
  }

  async #sendRows(result: Result, most: number): Promise<number> {
    let count = 0;
    while (count < most) {
      const row = result.take();
      if (row) {
        this.#channel.send(row);
        count++;
        if (this.#channel.isFull) await this.#channel.flush();
      } else if (!(await result.hasMore())) break;
    }
    return count;
  }

  /** Starts the portal's query, if it has one that has not begun. */
  #resultOf(portal: Portal): Result | undefined {
    const { work } = portal.statement;
    if (work.kind === "fetch") return this.#resultOf(this.#portals.get(work.name));
    if (work.kind !== "query") return undefined;
    portal.result ??= this.#start(work.query, portal.binding);
    this.#awaited = portal.result;
    return portal.result;
  }

  #start(query: Query, binding: Binding): Result {
    const result = new Result(this.#parts.budget, (signal, onRows) => query.run(binding, this.#call(signal), onRows));
    this.#running.add(result.finished);
    result.finished.then(() => this.#running.delete(result.finished));
    return result;
  }

  #call(signal: AbortSignal): Call {
    const { folder, settings, caller } = this.#parts;
    const sqlTimezone = settings.show("timezone").value;
    return { context: { ...caller(), folder, signal, sqlTimezone }, timeoutSeconds: settings.timeoutSeconds };
  }

  #admit({ kind }: Work): void {
    this.#channel.closed.throwIfAborted();
    this.#parts.caller();
    if (this.#transaction === "failed" && !["commit", "rollback", "rollbackTo", "empty"].includes(kind))
      throw new PostgresError("in_failed_sql_transaction", "The transaction has failed. Send ROLLBACK first.");
  }

  /** Does what a statement with no rows says, and gives its tag. */
  #act({ statement, binding }: Portal, size: number): string | undefined {
    const { work } = statement;
    const { settings } = this.#parts;
    switch (work.kind) {
      case "ignored":
        return work.tag;
      case "begin":
        this.#transaction = "open";
        settings.begin();
        return "BEGIN";
      case "commit":
      case "rollback": {
        const isCommitted = work.kind === "commit" && this.#transaction !== "failed";
        this.#endTransaction(isCommitted);
        return isCommitted ? "COMMIT" : "ROLLBACK";
      }
      case "savepoint":
        settings.addSavepoint(work.name);
        return "SAVEPOINT";
      case "release":
        settings.releaseSavepoint(work.name);
        return "RELEASE";
      case "rollbackTo":
        settings.rollBackTo(work.name);
        if (this.#transaction === "failed") this.#transaction = "open";
        return "ROLLBACK";
      case "set":
        if (work.value === undefined) settings.reset(work.name);
        else settings.set(work.name, work.value, work.isLocal);
        return "SET";
      case "reset":
        settings.reset(work.name);
        return "RESET";
      case "discardAll":
        settings.reset();
        this.#statements.deleteAll();
        this.#portals.deleteAll();
        return "DISCARD ALL";
      case "deallocate":
      case "close": {
        const [named, tag] = work.kind === "close" ? [this.#portals, "CLOSE CURSOR"] : [this.#statements, "DEALLOCATE"];
        if (work.name === undefined) named.deleteAll();
        else named.delete(work.name);
        return work.name === undefined ? `${tag} ALL` : tag;
      }
      case "declare": {
        const select: Statement = { oids: statement.oids, work: { kind: "query", tag: "SELECT", query: work.query } };
        const cursor = { statement: select, binding: { ...binding, binaryColumns: [] }, isHeld: work.isHeld };
        const valueBytes = binding.values.reduce((sum, value) => sum + (value?.length ?? 0), 0);
        this.#portals.add(work.name, cursor, size + valueBytes);
        return "DECLARE CURSOR";
      }
    }
    return undefined;
  }

  #endTransaction(isCommitted: boolean): void {
    this.#transaction = "idle";
    this.#parts.settings.endTransaction(isCommitted);
    this.#portals.deleteAll(({ isHeld }) => !isHeld);
  }
}

function cancelled(): PostgresError {
  return new PostgresError("query_canceled", "The query was cancelled.");
}

/** A text with no statement has one that is empty. */
function statementsIn(text: string): Token[][] {
  if (text.length > SQL_LIMITS.queryLength) {
    const message = `A query has at most ${counted(SQL_LIMITS.queryLength, "character")}.`;
    throw new PostgresError("program_limit_exceeded", message);
  }
  const statements = tokenize(text);
  return statements.length > 0 ? statements : [[]];
}

function portalOf(statement: Statement, binding: Binding): Portal {
  const { values, binaryValues, binaryColumns } = binding;
  if (values.length !== statement.oids.length || (binaryValues.length > 1 && binaryValues.length !== values.length)) {
    const message = `The statement has ${counted(statement.oids.length, "parameter")}, and was given ${counted(values.length, "value")}.`;
    throw new PostgresError("protocol_violation", message);
  }
  if (statement.work.kind === "fetch" && binaryColumns.includes(true))
    throw new PostgresError("feature_not_supported", "FETCH gives rows in the text format only.");
  return { statement, binding };
}

/** A new property, or one that changed its type, must not be read as what the client was told earlier. */
function checkColumns(fields: readonly replies.Field[], told: Statement["told"], { binaryColumns }: Binding): void {
  if (told && (told.length !== fields.length || told.some(({ oid }, i) => oid !== fields[i].oid))) {
    // By these very words and this routine, drivers know to prepare the statement again.
    const details = { routine: "RevalidateCachedQuery" };
    throw new PostgresError("feature_not_supported", "cached plan must not change result type", details);
  }
  if (binaryColumns.length > 1 && binaryColumns.length !== fields.length)
    throw new PostgresError("protocol_violation", "The formats are not as many as the result's columns.");
}
