// The gates that test a judge against labels, and against another judge.

const { h, card, table, facts, number, signed, whole, count, words, gateViews } = recjudge;
const { href, intervalChart, matrixChart, requestLink } = recjudge;

const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));
const nameOf = (data, measure) => data.names?.[measure] ?? words(measure);

function estimate(agreement, measure, label) {
  const [low, high] = agreement.intervals[measure] ?? [];
  return { label, value: agreement[measure], low, high };
}

function measures(data, agreement) {
  const rows = Object.keys(agreement.intervals).map((measure) => estimate(agreement, measure, nameOf(data, measure)));
  return intervalChart(rows, { axis: "95% intervals" });
}

function raters(data) {
  const { tested = "kappa_quadratic" } = data;
  const rows = Object.entries(data.raters ?? {}).map(([name, own]) => estimate(own, tested, `Judge and ${name}`));
  if (data.ceiling) rows.push(estimate(data.ceiling, tested, "Among the raters"));
  if (rows.length < 2) return null;
  return card("By rater", intervalChart(rows, { axis: nameOf(data, tested) }));
}

function labelledScores(gate, listed) {
  const { dimension } = gate.data;
  const row = (one) => [
    [requestLink(gate, one.case, { dimension, item: one.item, side: "now" }), h("div.small.muted", one.item)],
    h("div.prose", one.title),
    one.score,
    Object.entries(one.labels).map(([rater, score]) => h("div", h("span.muted", `${rater} `), score)),
    h("div.wide", one.reason),
  ];
  return table(["Request", "Title", ...numeric("Judge", "Labels"), "The judge's reason"], listed.map(row));
}

function widestDisagreements(gate) {
  const { disagreements = [], disagreement_count: total = disagreements.length } = gate.data;
  if (!disagreements.length) return null;
  const extent = `The widest ${whole(disagreements.length)} of ${whole(total)}. Each cell of the matrix lists its own.`;
  return card("Largest disagreements", h("p.muted", extent), labelledScores(gate, disagreements));
}

function cellContents(gate, cell, overview) {
  const { confusion, levels } = gate.data;
  const labels = confusion[levels.indexOf(cell.label)][levels.indexOf(cell.judge)];
  let extent = count(labels, "label");
  if (cell.total !== labels) extent += ` on ${count(cell.total, "judgment")}, since several raters labelled some`;
  if (cell.listed.length < cell.total) extent += `. The first ${whole(cell.listed.length)} are listed`;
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
    h("p.muted", `${whole(data.n)} ${data.provenance}.`),
    matrixChart(data.levels, data.confusion, { rows: "Label", columns: "Judge", href: data.cells && cellHref }),
    table(["Level", ...numeric("Labels", "Precision", "Recall")], levels),
  );
  const figures = [h("div.columns", matrix, card("Measures", measures(data, data))), raters(data)];
  const cell = data.cells?.find((one) => String(one.label) === label && String(one.judge) === judge);
  // A link opens its page at the top, so what was asked for comes first.
  if (cell) return [cellContents(gate, cell, href("gate", { n })), figures];
  return [figures, widestDisagreements(gate)];
};

function difference({ value, mean = value, low, high }) {
  if (low == null) return signed(mean);
  return `${signed(mean)} (${signed(low)} to ${signed(high)})`;
}

function comparison(data, one) {
  const { dimension, first, second, n, unpaired, agreement, drift, gaps = [], misses = [] } = one;
  const figures = facts([
    ["Compared", whole(n)],
    ["Scored by one only", unpaired ? whole(unpaired) : null],
    one.tested ? [nameOf(data, one.tested), number(one.figure.value)] : [],
    [`${second} less ${first}`, difference(drift)],
  ]);
  const matrix = agreement && matrixChart(agreement.levels, agreement.confusion, { rows: first, columns: second });
  return card(
    [dimension, " ", h("span.muted.subtitle", `${first} and ${second}`)],
    [...gaps, ...misses].map((problem) => h("p.notice.bad", problem)),
    h("div.columns.roomy", h("div", matrix, figures), agreement && measures(data, agreement)),
  );
}

gateViews.judges_agree = ({ data }) => data.comparisons.map((one) => comparison(data, one));
