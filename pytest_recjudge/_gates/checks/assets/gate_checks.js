// What the views of the comparing gates share: checks as a chart, and facts of the lists as a table.

const { h, card, table, number, signed, percent } = recjudge;
const { intervalChart, requestLink, verdictChip, verdictTone } = recjudge;

const MEASURES = {
  mean: "Mean score",
  zeros: "Share of lowest scores",
  kappa: "Kappa with labels",
  distance: "Distance from labels",
  order: "Rank-weighted mean",
  order_gain: "Gain from the order",
  finer: "Finer value",
  finer_order: "Rank-weighted finer value",
  finer_order_gain: "Finer value's gain from the order",
  large_falls: "Large rises → large falls",
  far_below: "Share far below the median",
  length: "Items in a list",
  repeats: "Repeated items in a list",
  seen: "Items of the user's history in a list",
  category_runs: "Share of neighbours of one category",
  commonest_item: "The commonest item's share of lists",
  commonest_first: "The commonest item's share of first places",
  distinct_items: "Distinct items",
};

const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));
const confidence = (data) => `${percent(1 - data.alpha)} intervals`;
const joined = (nodes) => nodes.map((node, index) => [index > 0 && ", ", node]);
const gravestFirst = (parts) => ["bad", "warn", "good"].flatMap((tone) => parts.filter((part) => verdictTone(part) === tone));
const problems = (data) => data.problems.map((problem) => h("p.notice.bad", problem));

function checkName({ measure, slice, among }) {
  const name = measure.startsWith("field:") ? `Share of items with ${measure.slice("field:".length)}` : MEASURES[measure];
  if (slice != null) return `${name} in ${slice}`;
  if (among === "changed" || among === "replaced") return `${name}, ${among} lists only`;
  return among ? `${name}, ${among.replace(":", " ")} only` : name;
}

/** Enough digits to show a small change. */
function digitsOf({ before, after }) {
  const change = Math.abs(after - before);
  return change < 1e-9 ? 2 : Math.min(6, Math.max(2, -Math.floor(Math.log10(change))));
}

function checkRow(check) {
  const digits = digitsOf(check);
  const gain = check.gained && check.verdict === "held";
  let tone = verdictTone(check);
  if (check.verdict === "held" && !gain) tone = "";
  return {
    ...check.difference,
    label: checkName(check),
    note: `${number(check.before, digits)} → ${number(check.after, digits)} · ${gain ? "a gain" : check.verdict}`,
    tone,
  };
}

/** A check that is only watched is shown where it found harm. */
function isTelling(check) {
  if (check.required || check.verdict === "regressed") return true;
  return check.slice == null && check.p != null && check.p <= 0.05;
}

/** `part` is a dimension of a comparison. */
function checksChart(part, data) {
  const rows = [...part.checks, ...(part.further_checks ?? [])].filter(isTelling).map(checkRow);
  return rows.length > 0 && intervalChart(rows, { format: signed, axis: confidence(data) });
}

function factRow(gate, check) {
  const digits = check.measure === "distinct_items" ? 0 : digitsOf(check);
  const isBad = check.verdict === "regressed";
  const examples = isBad && check.dimension !== "sameness" && joined(check.cases.map((id) => requestLink(gate, id)));
  const outcome = isBad || isTelling(check) ? verdictChip(check) : h("span.muted", "no harm seen");
  return [
    [checkName(check), isBad && h("div.small.muted", `If intended: allow=["${check.dimension}"]`), examples && h("div.small", examples)],
    number(check.before, digits),
    number(check.after, digits),
    outcome,
  ];
}

/** `sides` names the columns: { before, now }. A field that nothing lost is no news. */
function factsCard(gate, facts = [], sides) {
  const shown = facts.filter((check) => check.dimension !== "fields" || check.after < check.before);
  const regressedFirst = shown.toSorted((a, b) => (b.verdict === "regressed") - (a.verdict === "regressed"));
  const rows = regressedFirst.map((check) => factRow(gate, check));
  return rows.length > 0 && card("Facts of the lists", table(["", ...numeric(sides.before, sides.now), ""], rows));
}

recjudge.checks = { numeric, confidence, joined, gravestFirst, problems, checkName, checksChart, factsCard };
