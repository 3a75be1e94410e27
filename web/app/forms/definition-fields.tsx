import "./definition-fields.css";
import type { ReactNode } from "react";
import { LIMITS } from "../../../src/model/limits.ts";
import { DEFINITION_LIMITS } from "../../../src/query/definitions/schema.ts";
import { TextField } from "./fields.tsx";

interface NameFieldProps {
  readonly value: string;
  readonly isTaken: boolean;
  readonly hint?: string;
  readonly autoFocus?: boolean;
  readonly readOnly?: boolean;
  onChange(value: string): void;
}

/** The name of an event, a property or a segment. */
export function DefinitionNameField({ isTaken, hint, ...field }: NameFieldProps): ReactNode {
  return (
    <TextField
      {...field}
      label="Name"
      required
      pattern=".*\S.*"
      title="A name needs more than spaces."
      maxLength={LIMITS.nameLength}
      aria-invalid={isTaken}
      hint={isTaken ? "That name is taken." : hint}
    />
  );
}

interface DescriptionFieldProps {
  readonly value: string | undefined;
  onChange(value: string | undefined): void;
}

export function DescriptionField({ value = "", onChange }: DescriptionFieldProps): ReactNode {
  return (
    <TextField
      label="Description"
      placeholder="What it means. Pickers show this."
      maxLength={DEFINITION_LIMITS.descriptionLength}
      value={value}
      onChange={(text) => onChange(text || undefined)}
    />
  );
}
