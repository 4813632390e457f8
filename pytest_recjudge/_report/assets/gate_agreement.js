// The gates that test a judge: against labels, against another judge, and against probes.

const { h, card, table, facts, number, signed, percent, whole, count, words, gateViews } = recjudge;
const { intervalChart, matrixChart, requestLink, verdictChip } = recjudge;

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

const measures = (agreement) => intervalChart(Object.keys(MEASURES).map((measure) => estimate(agreement, measure)), { axis: "95% intervals" });

function raters(data) {
  const measure = data.weights === "unweighted" ? "kappa" : `kappa_${data.weights}`;
  const rows = Object.entries(data.raters ?? {}).map(([name, agreement]) => estimate(agreement, measure, `Judge and ${name}`));
  if (data.ceiling) rows.push(estimate(data.ceiling, measure, "Among the raters"));
  return rows.length > 1 && card("By rater", intervalChart(rows, { axis: MEASURES[measure] }));
}

function disagreements(gate) {
  const { dimension, disagreements: found = [] } = gate.data;
  const row = (one) => [
    [requestLink(gate, one.case, { dimension, item: one.item, side: "now" }), h("div.small.muted", one.item)],
    one.score,
    Object.entries(one.labels).map(([rater, score]) => h("div", h("span.muted", `${rater} `), score)),
    h("div.wide", one.reason),
  ];
  return found.length > 0 && card("Largest disagreements", table(["Request", ...numeric("Judge", "Labels"), "The judge's reason"], found.map(row)));
}

gateViews.kappa = (gate) => {
  const { data } = gate;
  if (!data.confusion) return null;
  const levels = data.per_level.map((one) => [one.level, whole(one.support), number(one.precision), number(one.recall)]);
  const matrix = card(
    `Agreement on ${data.dimension}`,
    h("p.muted", `${count(data.n, "comparison")} with ${data.provenance}.`),
    matrixChart(data.levels, data.confusion, { rows: "Label", columns: "Judge" }),
    table(["Level", ...numeric("Labels", "Precision", "Recall")], levels),
  );
  return [h("div.columns", matrix, card("Measures", measures(data))), raters(data), disagreements(gate)];
};

gateViews.judges_agree = ({ data }) =>
  data.comparisons.map(({ dimension, first, second, n, unpaired, agreement, correlation, drift, problems }) => {
    const figures = facts([
      ["Compared", whole(n)],
      ["Scored by one only", unpaired ? whole(unpaired) : null],
      ["Correlation", correlation == null ? null : number(correlation)],
      [`${second} less ${first}`, drift && signed(drift.mean) + (drift.low == null ? "" : ` (${signed(drift.low)} to ${signed(drift.high)})`)],
    ]);
    const matrix = agreement && matrixChart(agreement.levels, agreement.confusion, { rows: first, columns: second });
    return card(
      [dimension, " ", h("span.muted.subtitle", `${first} and ${second}`)],
      problems.map((problem) => h("p.notice.bad", problem)),
      h("div.columns.roomy", h("div", matrix, figures), agreement && measures(agreement)),
    );
  });

gateViews.judge_sane = ({ data }) => {
  const outcome = ({ passed, skipped }) =>
    passed == null ? h("span.muted", skipped ?? "not run") : verdictChip({ passed, verdict: passed ? "passed" : "failed" });
  const row = (probe) => [
    [words(probe.probe), h("div.small.muted", `${probe.dimension} should be ${probe.expect === "same" ? "the same" : probe.expect}`)],
    [percent(probe.rate), h("div.small.muted", `${whole(probe.followed)} of ${whole(probe.tried)}`)],
    [outcome(probe), probe.unscored > 0 && h("div.small.muted", `${whole(probe.unscored)} unscored`)],
  ];
  const headings = ["Probe", ...numeric("It was"), "Outcome"];
  return card("Probes", table(headings, data.probes.map(row)));
};
