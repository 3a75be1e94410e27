import "./start.css";
import { Code, FileUp, type LucideIcon, Store } from "lucide-react";
import type { ReactNode } from "react";
import { useProject } from "../../api/project.ts";
import { useVocabulary } from "../../api/vocabulary.ts";
import { Page } from "../../kit/layout.tsx";
import { Loaded, Notice } from "../../kit/states.tsx";
import { useHref, useLocation } from "../../lib/location.ts";
import { DemoCard } from "./demo-card.tsx";
import { FileImport } from "./file/file-import.tsx";
import { LiveSetup } from "./live/live-setup.tsx";

interface Method {
  readonly name: string;
  readonly icon: LucideIcon;
  readonly title: string;
  readonly text: string;
}

const METHODS: readonly Method[] = [
  { name: "file", icon: FileUp, title: "Import a file", text: "An export from a tool, database or sheet." },
  { name: "snippet", icon: Code, title: "Send live events", text: "Add a tag, or point the SDK you have at Footfall." },
  { name: "demo", icon: Store, title: "Explore the demo", text: "Ninety days of a made-up shop's traffic." },
];

export function StartPage(): ReactNode {
  const { can } = useProject();
  return (
    <Page title="Add data" subtitle="Bring in your events, or look around with ours.">
      {can("admin") ? <Methods /> : <MethodsForReaders />}
    </Page>
  );
}

function Methods(): ReactNode {
  const href = useHref();
  const asked = useLocation().params.get("way");
  const chosen = (METHODS.find(({ name }) => name === asked) ?? METHODS[0]).name;
  return (
    <>
      <nav className="start-methods" aria-label="Ways to add data">
        {METHODS.map((method) => (
          <a
            key={method.name}
            href={href("start", { way: method.name })}
            aria-current={method.name === chosen || undefined}
          >
            <MethodLabel method={method} />
          </a>
        ))}
      </nav>
      {/* Hidden but mounted, so that a look at another method does not end an upload. */}
      <div hidden={chosen !== "file"}>
        <FileImport />
      </div>
      {chosen === "snippet" && <LiveSetup />}
      {chosen === "demo" && <DemoCard />}
    </>
  );
}

function MethodsForReaders(): ReactNode {
  const href = useHref();
  const vocabulary = useVocabulary({ everyMs: 5_000 });
  return (
    <>
      <ul className="start-methods">
        {METHODS.map((method) => (
          <li key={method.name}>
            <MethodLabel method={method} />
          </li>
        ))}
      </ul>
      <Notice>Only an admin can add data. Ask one, or whoever has this project's secret key.</Notice>
      <Loaded query={vocabulary} height="0">
        {({ events }) =>
          events.length > 0 && (
            <p>
              This project has events. <a href={href("")}>Go to Home</a>
            </p>
          )
        }
      </Loaded>
    </>
  );
}

function MethodLabel({ method: { icon: Icon, title, text } }: { method: Method }): ReactNode {
  return (
    <>
      <Icon />
      <strong>{title}</strong>
      <span className="muted small">{text}</span>
    </>
  );
}
