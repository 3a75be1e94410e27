import { afterLabel, type Content, type Link } from "./outgoing.ts";

// Mail programs drop style sheets, so each element has its own style. Nothing is loaded from elsewhere.

const STYLES = {
  page: "margin:0;padding:24px 12px;background:#f5f5f7;color:#1b1b22;font:15px/1.5 system-ui,Helvetica,Arial,sans-serif",
  card: "max-width:600px;margin:0 auto;padding:24px;background:#fff;border:1px solid #e3e3e8;border-radius:10px;overflow-wrap:break-word",
  title: "margin:0 0 8px;font-size:20px;line-height:1.3",
  line: "margin:0 0 8px",
  table: "width:100%;margin:16px 0;border-collapse:collapse;font-size:15px",
  label: "padding:10px 12px 10px 0;border-top:1px solid #e3e3e8;vertical-align:top",
  number: "padding:10px 0;border-top:1px solid #e3e3e8;vertical-align:top;text-align:right",
  muted: "color:#62626e;font-size:13px",
  link: "color:#2f5fd8;text-decoration:none",
  footer: "max-width:600px;margin:12px auto 0;color:#62626e;font-size:13px;text-align:center",
};

const escaped = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const footerOf = (project: string): string => `Sent by Footfall for the project ${project}.`;

export function mailText({ title, lines, figures, links }: Content, project: string): string {
  const paragraphs = [
    title,
    lines.join("\n"),
    ...figures.map((figure) => `${figure.label}${afterLabel(figure)}\n${figure.url}`),
    ...links.map(({ label, url }) => `${label}\n${url}`),
    footerOf(project),
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

export function mailHtml({ title, lines, figures, links }: Content, project: string): string {
  const anchor = ({ label, url }: Link): string =>
    `<a href="${escaped(url)}" style="${STYLES.link}">${escaped(label)}</a>`;
  const rows = figures.map(({ value = "", note = "", ...link }) => {
    const number = `<strong>${escaped(value)}</strong><div style="${STYLES.muted}">${escaped(note)}</div>`;
    return `<tr><td style="${STYLES.label}">${anchor(link)}</td><td style="${STYLES.number}">${number}</td></tr>`;
  });
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    `<title>${escaped(title)}</title></head><body style="${STYLES.page}"><div style="${STYLES.card}">`,
    `<h1 style="${STYLES.title}">${escaped(title)}</h1>`,
    ...lines.map((line) => `<p style="${STYLES.line}">${escaped(line)}</p>`),
    ...(rows.length > 0 ? [`<table style="${STYLES.table}">`, ...rows, "</table>"] : []),
    ...links.map((link) => `<p style="${STYLES.line}"><strong>${anchor(link)}</strong></p>`),
    `</div><p style="${STYLES.footer}">${escaped(footerOf(project))}</p></body></html>`,
  ].join("\n");
}
