import type { ReactNode } from "react";
import type { Delivery } from "../../../../src/library/delivery/documents.ts";
import { useProject } from "../../api/project.ts";
import { Badge, type Tone } from "../../kit/layout.tsx";
import { formatAgo, formatInstant } from "../../lib/dates.ts";
import { joinWithDots } from "../../lib/format.ts";

const BADGES: Readonly<Record<Delivery["status"], readonly [string, Tone]>> = {
  waiting: ["Waiting", "warning"],
  sent: ["Sent", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "plain"],
};

export function DeliveryStatus({ delivery }: { delivery: Delivery }): ReactNode {
  const { timezone } = useProject();
  const { status, tries, problem, endedAt, nextTryAt } = delivery;
  const [label, tone] = BADGES[status];
  const details = joinWithDots(
    endedAt && formatAgo(endedAt, timezone),
    tries > 1 && `${tries} tries`,
    nextTryAt && `next try ${formatInstant(nextTryAt, timezone)}`,
  );
  return (
    <>
      <Badge tone={tone}>{label}</Badge> <span className="muted small">{details}</span>
      {problem && <p className="muted small breakable">{problem}</p>}
    </>
  );
}
