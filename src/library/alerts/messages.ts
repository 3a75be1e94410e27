import type { Message, MessageLink } from "../../model/message.ts";
import { pathOf } from "../../query/dashboard-paths.ts";
import type { Checked, StoredAlert } from "./documents.ts";
import type { Finding } from "./schema.ts";

const TITLES = {
  fired: "Alert",
  over: "Over",
  missed: "Missed, and already over",
  verdict: "Verdict",
  broken: "Cannot be checked",
  mended: "Checked again",
};
const MOST_LINES = 20;

export const ALERTS_LINK: MessageLink = { label: "See all alerts", path: pathOf("alerts") };

interface Content {
  readonly lines: readonly string[];
  readonly links: readonly MessageLink[];
  readonly data?: object;
}

export function alertMessage(
  { id, name, rule }: Pick<StoredAlert, "id" | "name" | "rule">,
  what: keyof typeof TITLES,
  { lines, links, data }: Content,
): Message {
  const more = lines.length > MOST_LINES ? [`And ${lines.length - MOST_LINES} more.`] : [];
  return {
    type: `alert.${what}`,
    title: `${TITLES[what]}: ${name}`,
    lines: [...lines.slice(0, MOST_LINES), ...more],
    links,
    data: { alert: { id, name, type: rule.type }, ...data },
  };
}

/** Makes `found` what is firing, with one message for all that is new and one for all that is over. */
export function withFindings(
  alert: StoredAlert,
  found: readonly Finding[],
  link: MessageLink,
  overText: (finding: Finding) => string | undefined,
): Checked {
  const { firing } = alert.state;
  const without = (some: readonly Finding[], others: readonly Finding[]): Finding[] =>
    some.filter(({ key }) => !others.some((other) => other.key === key));
  const [started, ended] = [without(found, firing), without(firing, found)];
  const over = ended.flatMap((finding) => {
    const text = overText(finding);
    return text === undefined ? [] : { ...finding, text };
  });
  const tell = (what: "fired" | "over", findings: readonly Finding[]): Message[] =>
    findings.length === 0
      ? []
      : [alertMessage(alert, what, { lines: findings.map(({ text }) => text), links: [link], data: { findings } })];
  return {
    state: { firing: [...without(firing, ended), ...started] },
    messages: [...tell("over", over), ...tell("fired", started)],
  };
}
