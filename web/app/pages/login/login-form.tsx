import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ErrorNotice } from "../../forms/field-errors.tsx";
import { Form } from "../../forms/form.tsx";
import { Button } from "../../kit/button.tsx";

interface LoginFormProps {
  /** The label of the submit button. */
  readonly action: string;
  /** For a page that offers something better above it. */
  readonly isSecondChoice?: boolean;
  readonly children?: ReactNode;
  send(): Promise<unknown>;
}

export function LoginForm({ action, isSecondChoice, send, children }: LoginFormProps): ReactNode {
  // Not kept once the form has gone, since it holds a password.
  const change = useMutation({ mutationFn: send, gcTime: 0 });
  return (
    <Form change={change} onSubmit={change.mutate}>
      {children}
      <ErrorNotice error={change.error} />
      <Button type="submit" tone={isSecondChoice ? "plain" : "primary"} isPending={change.isPending}>
        {action}
      </Button>
    </Form>
  );
}
