import type { ReactNode } from "react";
import type { OneTimeLink } from "../../../../src/operations/team.ts";
import { isServerLocal, LOCAL_ADDRESS, urlOf } from "../../api/client.ts";
import { useProject } from "../../api/project.ts";
import { Button } from "../../kit/button.tsx";
import { CodeBlock } from "../../kit/copy.tsx";
import { Dialog, type DialogProps } from "../../kit/overlays.tsx";
import { formatInstant } from "../../lib/dates.ts";

/** Shows a secret of which the server keeps only a hash. */
export function SecretDialog({ children, ...dialog }: DialogProps): ReactNode {
  return (
    <Dialog {...dialog}>
      {children}
      <div className="row end">
        <Button tone="primary" onPress={dialog.onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

export function LinkDialog({
  issued: { link, expiresAt },
  children,
  ...dialog
}: DialogProps & { issued: OneTimeLink }): ReactNode {
  const { timezone } = useProject();
  // Behind a proxy, the server does not know the address at which people reach it.
  const address = urlOf("/").href + link.slice(link.indexOf("#"));
  return (
    <SecretDialog {...dialog}>
      <p className="breakable">{children} Copy it now, as it is not shown again.</p>
      <CodeBlock text={address} what="the link" />
      <p className="muted small">
        It works once, until {formatInstant(expiresAt, timezone)} ({timezone.replaceAll("_", " ")}).
        {isServerLocal() && ` ${LOCAL_ADDRESS}`}
      </p>
    </SecretDialog>
  );
}
