import { type ReactNode, useState } from "react";
import { isServerLocal, urlOf } from "../../../api/client.ts";
import { useRead } from "../../../api/hooks.ts";
import { RadioButtons } from "../../../forms/fields.tsx";
import { CodeBlock } from "../../../kit/copy.tsx";
import { Card } from "../../../kit/layout.tsx";
import { Loaded } from "../../../kit/states.tsx";
import { Arrivals } from "./arrivals.tsx";
import { SNIPPETS } from "./snippets.ts";

type Sender = keyof typeof SNIPPETS;

const SENDERS = Object.entries(SNIPPETS).map(([value, { label }]) => ({ value: value as Sender, label }));

export function LiveSetup(): ReactNode {
  const [sender, setSender] = useState<Sender>("tag");
  const keys = useRead("GET /api/keys", {});
  const { use, code } = SNIPPETS[sender];
  const server = urlOf("/");
  return (
    <>
      <Card
        title="Copy a snippet"
        subtitle="It has this project's write key, which can read nothing and may be public."
      >
        <RadioButtons label="What sends the events" options={SENDERS} value={sender} onChange={setSender} />
        <p>{use}</p>
        <Loaded query={keys} height="3rem">
          {({ write }) => <CodeBlock text={code(server.href.replace(/\/$/, ""), write)} what="the snippet" />}
        </Loaded>
        {isServerLocal() && (
          <p className="muted small">
            This address works only on this computer. For your visitors, put in the server's public one.
          </p>
        )}
      </Card>
      <Arrivals />
    </>
  );
}
