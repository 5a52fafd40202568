// How a file is read: the options as fields, and what was used as a sentence.

import { Amount, Choice, Text } from "../ui/controls.js";
import { html } from "../ui/view.js";

export const READ_OPTIONS = [
  "sheet",
  "header_row",
  "delimiter",
  "decimal",
  "encoding",
  "transpose",
];

const DELIMITERS = {
  ",": "comma",
  ";": "semicolon",
  "\t": "tab",
  "|": "vertical bar",
  " ": "space",
};
const MARKS = { ".": "point", ",": "comma" };
const LAYOUTS = [
  ["", "a row for each patient"],
  [true, "a column for each patient"],
];

const orAutomatic = (choices) => [["", "automatic"], ...choices];

/** `format` is unknown before the first reading, and then every option may apply. */
export function ReadFields({ format, sheets = [] }) {
  const applies = (...formats) => !format || formats.includes(format);
  return html`<div class="fields">
    ${sheets.length > 0 && html`<${Choice} name="sheet" choices=${orAutomatic(sheets)} />`}
    ${applies("csv") &&
    html`<${Choice} name="delimiter" choices=${orAutomatic(Object.entries(DELIMITERS))} />`}
    <${Choice} name="decimal" choices=${orAutomatic(Object.entries(MARKS))} />
    ${applies("csv", "xlsx", "xls") &&
    html`<${Amount} name="header_row" placeholder="automatic" />`}
    ${applies("csv", "arff", "sav", "dta", "sas7bdat", "xpt") &&
    html`<${Text} name="encoding" placeholder="automatic" hint="Such as utf-8 or cp1252." />`}
    <${Choice} name="transpose" choices=${LAYOUTS} />
  </div>`;
}

export function howRead({
  format,
  sheet,
  header_row: header,
  delimiter,
  decimal,
  encoding,
  transpose,
}) {
  const parts = [
    `Read as ${format.toUpperCase()}`,
    sheet && `sheet “${sheet}”`,
    format === "csv" && delimiter && `split at each ${DELIMITERS[delimiter] ?? `“${delimiter}”`}`,
    decimal && `decimal ${MARKS[decimal]}`,
    encoding && `encoding ${encoding}`,
    header && `names in row ${header}`,
    transpose && "a column for each patient",
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}
