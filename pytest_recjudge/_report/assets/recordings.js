// The recordings of each set in git's history: a chart for each dimension, and a row for each commit.

const { h, card, number, table, lineChart } = recjudge;

function chartCard(rows, { name, digits, points }) {
  const commits = rows.map((row) => row.commit.slice(0, 7));
  const format = (value) => number(value, digits);
  return card(name, lineChart(commits, [{ name, points }], { axis: "commit", format }));
}

function commitRow({ commit, date, subject, figures, breaks, accepted }) {
  const remarks = [breaks && h("div.break", breaks), accepted.map((text) => h("div.muted", text))];
  return [h("code", commit), h("span.date", date), [h("div", subject), remarks], ...figures];
}

function recordingsView({ set, rows, series }) {
  const headings = ["commit", "date", "subject", ...series.map(({ name }) => ({ label: name, numeric: true }))];
  return h(
    "section.recordings",
    h("h2", `Recordings of ${set}`),
    h("p.muted", "Each commit that changed the recording. No line is drawn across a change of the set or the evaluator."),
    h("div.columns", series.map((one) => chartCard(rows, one))),
    card(null, table(headings, rows.map(commitRow).reverse())),
  );
}

Object.assign(recjudge, { recordingsView });
