// CSV as _files/tables.py writes it. The guard against formulas is that of _files/cells.py, with Python's \s spelt out.

const SPACE = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
const NEEDS_GUARD = new RegExp(`^['=+\\-@${SPACE}]|[${SPACE}]$|^[0-9]+[.,][0-9]`);

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = NEEDS_GUARD.test(value) ? `'${value}` : value;
  // Some spreadsheets also split at semicolons and tabs.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

recjudge.downloadCsv = (name, columns, rows) => {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  const text = lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  recjudge.h("a", { href, download: name }).click();
};
