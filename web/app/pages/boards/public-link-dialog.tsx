import type { ReactNode } from "react";
import { isServerLocal, LOCAL_ADDRESS } from "../../api/client.ts";
import { useCall, useRead, useSingleMutation } from "../../api/hooks.ts";
import { ErrorNotice } from "../../forms/field-errors.tsx";
import { Button } from "../../kit/button.tsx";
import { CodeBlock } from "../../kit/copy.tsx";
import { MadeBy } from "../../kit/made-by.tsx";
import { Dialog } from "../../kit/overlays.tsx";
import { Loaded } from "../../kit/states.tsx";
import { toast } from "../../kit/toasts.tsx";
import { useHref } from "../../lib/location.ts";
import { useSaved } from "../../saved/hooks.ts";
import { PUBLIC_PAGE } from "../public/address.ts";
import type { BoardDialogProps } from "./board-dialogs.tsx";

export function PublicLinkDialog({ board: { id: boardId }, onClose }: BoardDialogProps): ReactNode {
  const [call, href] = [useCall(), useHref()];
  const reading = useRead("GET /api/boards/link", { boardId });
  const saved = useSaved();
  const change = useSingleMutation({
    mutationFn: (verb: "add" | "revoke") =>
      call(`POST /api/boards/link/${verb}`, { boardId }).finally(() =>
        Promise.all([reading.refetch(), saved.refetch()]),
      ),
    onSuccess(_, verb) {
      if (verb === "add") return;
      onClose();
      toast("Revoked. The link no longer works.");
    },
  });
  return (
    <Dialog title="Public link" onClose={onClose}>
      <Loaded query={reading}>
        {({ link }) => (
          <>
            <p>
              Anyone with {link ? "this link sees" : "the link will see"} the board’s charts and notes, with no login,
              also as you change them. They cannot change the dates or filters, or ask anything else.
            </p>
            <p className="muted">Cards that use personal data are not shown.</p>
            {link && (
              <div className="stack tight">
                <CodeBlock
                  text={new URL(href(PUBLIC_PAGE, { secret: link.secret }), location.href).href}
                  what="the link"
                />
                {isServerLocal() && <p className="muted small">{LOCAL_ADDRESS}</p>}
                <p className="small">
                  <MadeBy of={{ ...link, updatedAt: link.createdAt }} />
                </p>
              </div>
            )}
            <ErrorNotice error={change.error} />
            <div className="row end">
              {link ? (
                <>
                  <Button tone="danger" isPending={change.isPending} onPress={() => change.mutate("revoke")}>
                    Revoke link
                  </Button>
                  <Button onPress={onClose}>Done</Button>
                </>
              ) : (
                <Button tone="primary" isPending={change.isPending} onPress={() => change.mutate("add")}>
                  Create link
                </Button>
              )}
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
