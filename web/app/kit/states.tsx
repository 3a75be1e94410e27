import "./states.css";
import { CircleAlert, CircleCheck, Info, Lock, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client.ts";
import { explain } from "../lib/error-wording.ts";
import { Button } from "./button.tsx";
import type { Tone } from "./layout.tsx";

/** Says why there is nothing, and what to do next. */
export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

const NOTICE_ICONS = { plain: Info, accent: Info, good: CircleCheck, warning: TriangleAlert, bad: CircleAlert };

export function Notice({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function WarningNotices({ messages }: { messages: readonly string[] }): ReactNode {
  return messages.map((message) => (
    <Notice key={message} tone="warning">
      {message}
    </Notice>
  ));
}

/** Keeps the room that its content will take, so that nothing jumps. */
export function Skeleton({ height = "8rem" }: { height?: string }): ReactNode {
  return <div className="skeleton" style={{ height }} role="status" aria-label="Loading" aria-busy />;
}

export function Failure({ error, onRetry }: { error: Error; onRetry?: () => void }): ReactNode {
  // Nothing is broken, and trying again would not help.
  if (error instanceof ApiError && error.code === "forbidden")
    return (
      <Empty icon={Lock} title="Your role does not show this">
        {explain(error)}
      </Empty>
    );
  return (
    <div role="alert">
      <Empty
        icon={CircleAlert}
        title="This could not be shown"
        action={onRetry && <Button onPress={onRetry}>Try again</Button>}
      >
        {explain(error)}
      </Empty>
    </div>
  );
}

interface Reading<Data> {
  readonly data: Data | undefined;
  readonly error: Error | null;
  /** The data is that of an earlier input. */
  readonly isPlaceholderData: boolean;
  refetch(): unknown;
}

/** The loading and error states of a request, around its result. */
export function Loaded<Data>({
  query: { data, error, isPlaceholderData, refetch },
  height,
  children,
}: {
  query: Reading<Data>;
  height?: string;
  children(data: Data): ReactNode;
}): ReactNode {
  if (data === undefined)
    return error ? (
      <Failure
        error={error}
        onRetry={error instanceof ApiError && error.status === 400 ? undefined : () => refetch()}
      />
    ) : (
      <Skeleton height={height} />
    );
  return (
    <div className="stack loaded" aria-busy={isPlaceholderData}>
      {error && <Notice tone="warning">This may be out of date. {explain(error)}</Notice>}
      {children(data)}
    </div>
  );
}
