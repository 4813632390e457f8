// The file that a person saves. Python has guarded each card's cells against formulas, and says which typed text to guard.

function quoted(value) {
  const text = String(value ?? "");
  // Some spreadsheets also split at semicolons and tabs.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

recjudge.downloadAnswers = (progress, indexes) => {
  const { cards, columns, fields, fixed, guarded_starts } = progress.work;
  const typed = (text) => (guarded_starts.includes(text[0]) ? `'${text}` : text);
  const rows = indexes.map((index) => {
    const { answer, note = "" } = progress.answerTo(index);
    const given = { [fields.answer]: answer, [fields.person]: typed(progress.name), note: typed(note.trim()) };
    const row = { ...cards[index].cells, ...fixed, ...given };
    return columns.map((column) => row[column]);
  });
  const text = [columns, ...rows].map((row) => `${row.map(quoted).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  recjudge.h("a", { href, download: progress.file }).click();
};
