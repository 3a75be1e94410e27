import { type ReactNode, useState } from "react";
import type { ListedWebhook } from "../../../../../src/operations/webhooks.ts";
import { urlOf } from "../../../api/client.ts";
import { useRead, useWrite } from "../../../api/hooks.ts";
import { TextField } from "../../../forms/fields.tsx";
import { FormDialog } from "../../../forms/form.tsx";
import { Button } from "../../../kit/button.tsx";
import { CopyButton } from "../../../kit/copy.tsx";
import { Badge, Card } from "../../../kit/layout.tsx";
import { Loaded } from "../../../kit/states.tsx";
import { sourceLabel } from "../../../lib/source-labels.ts";

const KEYS = {
  sendgrid: { label: "Verification key", hint: "SendGrid shows it once the webhook's signature is turned on." },
  mailgun: { label: "HTTP webhook signing key", hint: "It is not an API key. Footfall never shows it again." },
};

interface DialogProps {
  readonly vendor: ListedWebhook["vendor"];
  onClose(): void;
}

export function WebhooksCard(): ReactNode {
  return (
    <Card
      title="E-mail webhooks"
      subtitle="Give the vendor its URL, which it must be able to reach. Then set the key that checks its signatures."
    >
      <Loaded query={useRead("GET /api/webhooks", {})} height="10rem">
        {(webhooks) => webhooks.map((webhook) => <Webhook key={webhook.vendor} {...webhook} />)}
      </Loaded>
    </Card>
  );
}

function Webhook({ vendor, hasKey, path }: ListedWebhook): ReactNode {
  const [dialog, setDialog] = useState<"set" | "remove">();
  const close = (): void => setDialog(undefined);
  const [name, url] = [sourceLabel(vendor), urlOf(path).href];
  const verb = hasKey ? "Replace" : "Set";
  return (
    <>
      <div className="row">
        <h3>{name}</h3>
        <Badge tone={hasKey ? "good" : "plain"}>{hasKey ? "Key set" : "No key"}</Badge>
      </div>
      <div className="row">
        <div className="key-box">
          <code>{url}</code>
          <CopyButton text={url} what={`the URL for ${name}`} />
        </div>
        <Button aria-label={`${verb} key of ${name}`} onPress={() => setDialog("set")}>
          {verb} key
        </Button>
        {hasKey && (
          <Button aria-label={`Remove key of ${name}`} onPress={() => setDialog("remove")}>
            Remove key
          </Button>
        )}
      </div>
      {dialog === "set" && <SetDialog vendor={vendor} onClose={close} />}
      {dialog === "remove" && <RemoveDialog vendor={vendor} onClose={close} />}
    </>
  );
}

function SetDialog({ vendor, onClose }: DialogProps): ReactNode {
  const [key, setKey] = useState("");
  const set = useWrite("POST /api/webhooks/set");
  return (
    <FormDialog
      title={`Set ${sourceLabel(vendor)}'s key`}
      action="Save key"
      change={set}
      onSubmit={() => set.mutate({ vendor, key }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextField {...KEYS[vendor]} path="key" value={key} onChange={setKey} spellCheck={false} required autoFocus />
    </FormDialog>
  );
}

function RemoveDialog({ vendor, onClose }: DialogProps): ReactNode {
  const remove = useWrite("POST /api/webhooks/remove");
  return (
    <FormDialog
      title={`Remove ${sourceLabel(vendor)}'s key?`}
      action="Remove key"
      isDangerous
      change={remove}
      onSubmit={() => remove.mutate({ vendor }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>What it sends is refused from now on. The events that are stored stay.</p>
    </FormDialog>
  );
}
