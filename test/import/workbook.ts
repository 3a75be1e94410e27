import { strToU8, zipSync } from "fflate";

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/** A number that is shown as a date and time, or as a time of day. */
export const days = (count) => ({ count, style: 1 });

function cellXml(cell, address) {
  if (cell === null) return "";
  if (typeof cell === "string")
    return `<c r="${address}" t="inlineStr"><is><t>${cell.replaceAll("&", "&amp;")}</t></is></c>`;
  if (typeof cell === "boolean") return `<c r="${address}" t="b"><v>${Number(cell)}</v></c>`;
  return `<c r="${address}" s="${cell.style ?? 0}"><v>${cell.count ?? cell}</v></c>`;
}

function sheetXml(rows) {
  const rowXml = (row, i) =>
    `<row r="${i + 1}">${row.map((cell, column) => cellXml(cell, String.fromCharCode(65 + column) + (i + 1))).join("")}</row>`;
  return `<worksheet ${MAIN}><sheetData>${rows.map(rowXml).join("")}</sheetData></worksheet>`;
}

/** The least that makes an .xlsx file, from rows by sheet name. A sheet may also be given as its XML. */
export function workbook(sheets, settings = "") {
  const names = Object.keys(sheets);
  const each = (xml) => names.map(xml).join("");
  const files = {
    "[Content_Types].xml": "<Types/>",
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATION}"><workbookPr ${settings}/><sheets>${each((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="r${i}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="s" Type="${RELATION}/styles" Target="styles.xml"/>${each((_, i) => `<Relationship Id="r${i}" Type="${RELATION}/worksheet" Target="worksheets/sheet${i}.xml"/>`)}</Relationships>`,
    "xl/styles.xml": `<styleSheet ${MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, i) => [
        `xl/worksheets/sheet${i}.xml`,
        Array.isArray(rows) ? sheetXml(rows) : rows,
      ]),
    ),
  };
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)]))));
}
