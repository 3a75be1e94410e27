import { FootfallError } from "../../model/errors.ts";

/** SQLSTATE codes, by PostgreSQL's names for them. */
const CODES = {
  protocol_violation: "08P01",
  feature_not_supported: "0A000",
  data_exception: "22000",
  character_not_in_repertoire: "22021",
  invalid_parameter_value: "22023",
  invalid_text_representation: "22P02",
  invalid_binary_representation: "22P03",
  read_only_sql_transaction: "25006",
  in_failed_sql_transaction: "25P02",
  invalid_sql_statement_name: "26000",
  invalid_authorization_specification: "28000",
  invalid_password: "28P01",
  invalid_cursor_name: "34000",
  invalid_savepoint_specification: "3B001",
  invalid_catalog_name: "3D000",
  syntax_error_or_access_rule_violation: "42000",
  insufficient_privilege: "42501",
  syntax_error: "42601",
  undefined_object: "42704",
  undefined_table: "42P01",
  duplicate_cursor: "42P03",
  duplicate_prepared_statement: "42P05",
  insufficient_resources: "53000",
  out_of_memory: "53200",
  too_many_connections: "53300",
  program_limit_exceeded: "54000",
  query_canceled: "57014",
  admin_shutdown: "57P01",
  internal_error: "XX000",
} as const;

type Condition = keyof typeof CODES;

interface Details {
  /** The connection ends after it. */
  readonly isFatal?: boolean;
  /** The function of PostgreSQL's that would have raised it, which some drivers act on. */
  readonly routine?: string;
}

export class PostgresError extends Error {
  override readonly name = "PostgresError";
  readonly code: string;
  readonly details: Details;

  constructor(condition: Condition | { readonly code: string }, message: string, details: Details = {}) {
    super(message);
    this.code = typeof condition === "string" ? CODES[condition] : condition.code;
    this.details = details;
  }
}

export function fatal(condition: Condition, message: string): PostgresError {
  return new PostgresError(condition, message, { isFatal: true });
}

const CONDITIONS: Readonly<Record<string, Condition>> = {
  timed_out: "query_canceled",
  too_large: "program_limit_exceeded",
  invalid_field: "program_limit_exceeded",
  out_of_memory: "out_of_memory",
  sql_crashed: "out_of_memory",
  too_many_queries: "insufficient_resources",
  forbidden: "insufficient_privilege",
};

/** Gives nothing for a fault, whose message is for the server's log alone. */
export function toldError(error: unknown): PostgresError | undefined {
  if (error instanceof PostgresError) return error;
  if (!(error instanceof FootfallError) || error.kind === "fault") return undefined;
  return new PostgresError(CONDITIONS[error.code] ?? conditionIn(error.message), error.message);
}

function conditionIn(message: string): Condition {
  if (message.startsWith("Parser Error")) return "syntax_error";
  if (message.startsWith("There is no view")) return "undefined_table";
  if (/^(Conversion|Invalid Input|Out of Range) Error/.test(message)) return "data_exception";
  return "syntax_error_or_access_rule_violation";
}
