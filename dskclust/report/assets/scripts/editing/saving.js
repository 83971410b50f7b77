// The edits as a CSV file, which pipeline/editing/report_edits.py reads.

import { element } from "../dom.js";
import { data } from "../topics.js";
import { edits } from "./edits.js";

export const EDITS_FILE = "report-edits.csv";
const EDIT_COLUMNS = ["change", "id", "from", "to", "text", "check"];

// An apostrophe keeps a spreadsheet from running text as a formula, also after a semicolon, where
// some start a new cell. An apostrophe in such a place gets one too, so that reading undoes it all.
function csvCell(value) {
  if (typeof value === "number") return String(value);
  const text = value.replaceAll("\0", "").replace(/(^|;)(?=[\s\p{Cc}"]*[=+\-@'])/gu, "$1'");
  return `"${text.replaceAll('"', '""')}"`;
}

export function downloadEdits() {
  const rows = [...edits.values()].map((edit) => ({ ...edit, check: data.editing.check }));
  const lines = [EDIT_COLUMNS, ...rows.map((row) => EDIT_COLUMNS.map((at) => csvCell(row[at])))];
  // Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
  const file = new Blob(["\ufeff", ...lines.map((cells) => `${cells.join(",")}\n`)], {
    type: "text/csv",
  });
  element("a", { href: URL.createObjectURL(file), download: EDITS_FILE }).click();
}

// Only the commands that have something to do.
export function commandsForEdits() {
  const areMarks = [...edits.values()].map(({ change }) => change === "mark document");
  return [
    areMarks.includes(false) && `dskclust edit FOLDER --names ${EDITS_FILE} -o FOLDER --overwrite`,
    areMarks.includes(true) &&
      `dskclust correct FOLDER INPUTS --from ${EDITS_FILE} -o FOLDER --overwrite`,
  ].filter(Boolean);
}
