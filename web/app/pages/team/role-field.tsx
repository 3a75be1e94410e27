import { type ReactNode, useId } from "react";
import type { Role } from "../../../../src/model/access.ts";
import { capitalised } from "../../lib/format.ts";

export type MemberRole = Role | "owner";

const MEANINGS: Readonly<Record<MemberRole, string>> = {
  viewer: "Asks questions and sees boards. Cannot see people.",
  analyst: "Also sees people, runs SQL and saves their work.",
  admin: "Also handles data, keys, experiments and members.",
  owner: "Is an admin of every project, and adds and removes projects.",
};

interface RoleFieldProps<Choice> {
  readonly roles: readonly Choice[];
  readonly value: Choice;
  onChange(role: NoInfer<Choice>): void;
}

/** A choice of roles, each with what it may do. */
export function RoleField<Choice extends MemberRole>({ roles, value, onChange }: RoleFieldProps<Choice>): ReactNode {
  const name = useId();
  return (
    <fieldset className="team-roles">
      <legend className="small">Role</legend>
      {roles.map((role) => (
        <label key={role} className="checkbox">
          <input type="radio" name={name} checked={role === value} onChange={() => onChange(role)} />
          <span>
            {capitalised(role)} <span className="muted small">{MEANINGS[role]}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
