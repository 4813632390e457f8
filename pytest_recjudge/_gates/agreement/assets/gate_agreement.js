// The gates that test a judge against labels, and against another judge.

const { h, card, table, facts, number, signed, whole, count, gateViews } = recjudge;
const { href, intervalChart, matrixChart, requestLink } = recjudge;

const MEASURES = {
  kappa_quadratic: "Kappa, quadratic",
  kappa_linear: "Kappa, linear",
  kappa: "Kappa, unweighted",
  alpha_ordinal: "Krippendorff's alpha",
  exact: "Exact agreement",
  zero_recall: "Recall of the lowest level",
};
const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));

function estimate(agreement, measure, label = MEASURES[measure]) {
  const [low, high] = agreement.intervals[measure] ?? [];
  return { label, value: agreement[measure], low, high };
}

function measures(agreement) {
  const rows = Object.keys(MEASURES).map((measure) => estimate(agreement, measure));
  return intervalChart(rows, { axis: "95% intervals" });
}

function raters(data) {
  const measure = data.weights === "unweighted" ? "kappa" : `kappa_${data.weights}`;
  const rows = Object.entries(data.raters ?? {}).map(([name, own]) => estimate(own, measure, `Judge and ${name}`));
  if (data.ceiling) rows.push(estimate(data.ceiling, measure, "Among the raters"));
  if (rows.length < 2) return null;
  return card("By rater", intervalChart(rows, { axis: MEASURES[measure] }));
}

function labelledScores(gate, listed) {
  const { dimension } = gate.data;
  const row = (one) => [
    [requestLink(gate, one.case, { dimension, item: one.item, side: "now" }), h("div.small.muted", one.item)],
    one.score,
    Object.entries(one.labels).map(([rater, score]) => h("div", h("span.muted", `${rater} `), score)),
    h("div.wide", one.reason),
  ];
  return table(["Request", ...numeric("Judge", "Labels"), "The judge's reason"], listed.map(row));
}

function widestDisagreements(gate) {
  const { disagreements = [], disagreement_count: total } = gate.data;
  if (!disagreements.length) return null;
  // An older report does not hold the total.
  let extent = `The widest ${count(disagreements.length, "disagreement")}. There may be more.`;
  if (total === disagreements.length) extent = `${count(total, "disagreement")}, the widest first.`;
  if (total > disagreements.length) {
    extent = `The widest ${whole(disagreements.length)} of ${whole(total)}. Each cell of the matrix lists its own.`;
  }
  return card("Largest disagreements", h("p.muted", extent), labelledScores(gate, disagreements));
}

function cellContents(gate, cell, overview) {
  let extent = count(cell.total, "judgment");
  if (cell.listed.length < cell.total) extent = `The first ${whole(cell.listed.length)} of ${extent}`;
  return card(
    `Labelled ${cell.label}, judged ${cell.judge}`,
    h("p.muted", `${extent}. `, h("a", { href: overview }, "Back to the largest disagreements")),
    labelledScores(gate, cell.listed),
  );
}

gateViews.kappa = (gate, { n, label, judge } = {}) => {
  const { data } = gate;
  if (!data.confusion) return null;
  const cellHref = (row, column) => href("gate", { n, label: data.levels[row], judge: data.levels[column] });
  const levels = data.per_level.map((one) => [one.level, whole(one.support), number(one.precision), number(one.recall)]);
  const matrix = card(
    `Agreement on ${data.dimension}`,
    h("p.muted", `${count(data.n, "comparison")} with ${data.provenance}.`),
    matrixChart(data.levels, data.confusion, { rows: "Label", columns: "Judge", href: data.cells && cellHref }),
    table(["Level", ...numeric("Labels", "Precision", "Recall")], levels),
  );
  const figures = [h("div.columns", matrix, card("Measures", measures(data))), raters(data)];
  const cell = data.cells?.find((one) => String(one.label) === label && String(one.judge) === judge);
  // A link opens its page at the top, so what was asked for comes first.
  if (cell) return [cellContents(gate, cell, href("gate", { n })), figures];
  return [figures, widestDisagreements(gate)];
};

function difference({ mean, low, high }) {
  if (low == null) return signed(mean);
  return `${signed(mean)} (${signed(low)} to ${signed(high)})`;
}

function comparison({ dimension, first, second, n, unpaired, agreement, correlation, drift, problems }) {
  const figures = facts([
    ["Compared", whole(n)],
    ["Scored by one only", unpaired ? whole(unpaired) : null],
    ["Correlation", correlation == null ? null : number(correlation)],
    [`${second} less ${first}`, difference(drift)],
  ]);
  const matrix = agreement && matrixChart(agreement.levels, agreement.confusion, { rows: first, columns: second });
  return card(
    [dimension, " ", h("span.muted.subtitle", `${first} and ${second}`)],
    problems.map((problem) => h("p.notice.bad", problem)),
    h("div.columns.roomy", h("div", matrix, figures), agreement && measures(agreement)),
  );
}

gateViews.judges_agree = ({ data }) => data.comparisons.map(comparison);
