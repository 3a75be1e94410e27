import { afterLabel, type Content, type Link } from "./outgoing.ts";

/** An element of a rich text block. Slack reads no markup, mention or link in its `text`. */
type Piece = { type: "text"; text: string; style?: { bold: true } } | { type: "link"; text: string; url: string };

/** Slack refuses a very long message. Lines and figures past this many characters are counted instead. */
const MOST_CHARACTERS = 10_000;
const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const ZERO_WIDTH_SPACE = "\u200b";

/** Slack shows `blocks`, and uses `text` for the notification. Services that copy its webhooks may read only `text`. */
export function slackBody({ title, lines, figures, links }: Content): string {
  const plain = (text: string): Piece => ({ type: "text", text });
  const link = ({ label, url }: Link): Piece => ({ type: "link", text: label, url });
  const rows = [
    [{ type: "text", text: title, style: { bold: true } } satisfies Piece],
    ...fitting([...lines.map((line) => [plain(line)]), ...figures.map((one) => [link(one), plain(afterLabel(one))])]),
    ...links.map((one) => [link(one)]),
  ];
  const elements = rows.flatMap((row, i) => (i > 0 ? [plain("\n"), ...row] : row)).filter(({ text }) => text !== "");
  return JSON.stringify({
    text: elements.map(markupOf).join(""),
    blocks: [{ type: "rich_text", elements: [{ type: "rich_text_section", elements }] }],
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  });
}

function fitting(rows: readonly Piece[][]): readonly Piece[][] {
  let used = 0;
  const end = rows.findIndex((row) => {
    used += row.map(markupOf).join("").length;
    return used > MOST_CHARACTERS;
  });
  return end < 0 ? rows : [...rows.slice(0, end), [{ type: "text", text: `… and ${rows.length - end} more` }]];
}

function markupOf(piece: Piece): string {
  // Other services read @channel, [text](url) and a bare address as markup, and have no escape in common.
  const text = piece.text
    .replace(/[&<>]/g, (mark) => ENTITIES[mark])
    .replace(/[@\]]|:(?=\/\/)|\bwww(?=\.)/gi, `$&${ZERO_WIDTH_SPACE}`);
  return piece.type === "link" ? `<${piece.url.replaceAll("&", ENTITIES["&"])}|${text}>` : text;
}
