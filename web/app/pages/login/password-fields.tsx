import type { ReactNode } from "react";
import { TextField } from "../../forms/fields.tsx";

interface PasswordProps {
  readonly label?: string;
  readonly path?: string;
  readonly autoFocus?: boolean;
  readonly value: string;
  onChange(value: string): void;
}

export function CurrentPassword({ label = "Password", ...field }: PasswordProps): ReactNode {
  return (
    <TextField {...field} label={label} type="password" name="password" autoComplete="current-password" required />
  );
}

export function NewPassword({ label = "New password", ...field }: PasswordProps): ReactNode {
  return (
    <TextField
      {...field}
      label={label}
      hint="At least 10 characters."
      path="password"
      type="password"
      name="new-password"
      autoComplete="new-password"
      required
    />
  );
}

/** Tells a password manager whose password the form is about. */
export function Username({ email }: { email: string }): ReactNode {
  return <input hidden readOnly name="email" autoComplete="username" value={email} />;
}
