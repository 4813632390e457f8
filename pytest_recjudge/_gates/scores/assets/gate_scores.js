// `assert_scores` on a whole set: each dimension against its limits, and its worst requests.

const { h, load, card, table, facts, number, percent, distributionChart, gateViews } = recjudge;
const { findView, requestLink, worstRequestsHref, merit, worstWords, verdictChip } = recjudge;

const WORST_SHOWN = 6;

const beside = (value, limit) => [h("strong", value), limit && h("span.muted", ` · ${limit}`)];
// The report's own figures are of whole lists. An older report does not say whether the gate's are.
const coversWholeLists = (gate) => gate.data.top_k === null;

function figures(found, dimension) {
  const { score, floor, coverage, zero_share, max_zero_share } = found;
  const bound = dimension?.lower_is_better ? "at most" : "at least";
  const allowed = max_zero_share === 0 ? "none allowed" : max_zero_share != null && `at most ${percent(max_zero_share)}`;
  // A continuous measure has no worst level, unless the test sets a limit on it.
  const hasZeros = zero_share != null && (allowed || dimension?.levels.length > 0);
  return facts([
    [dimension?.per_request === false ? "Figure" : "Mean", beside(number(score), floor != null && `${bound} ${floor}`)],
    [`${worstWords(dimension).end} level`, hasZeros ? beside(percent(zero_share), allowed) : null],
    ["Scored", percent(coverage)],
  ]);
}

function worstRequests(gate, view, rows, dimension) {
  const column = view.dimensions.indexOf(dimension);
  const scored = rows.filter((row) => row.scores[column] != null);
  scored.sort((a, b) => merit(a.scores[column] - b.scores[column], dimension));
  const line = (row) => [
    [requestLink(gate, row.id, { dimension: dimension.name }), h("div.small.muted.clamp", row.preview)],
    number(row.scores[column]),
  ];
  const headings = [`${worstWords(dimension).end} requests`, { label: coversWholeLists(gate) ? "Score" : "Whole list", numeric: true }];
  const onward = h("a", { href: worstRequestsHref(view, dimension, { sort: "score" }) }, "All requests, worst first →");
  return scored.length > 0 && h("div", table(headings, scored.slice(0, WORST_SHOWN).map(line)), h("p.onward", onward));
}

function dimensionCard(gate, view, rows, name, found) {
  const dimension = view?.dimensions.find((one) => one.name === name);
  const { top_k } = gate.data;
  const distribution = dimension?.scores_requests && coversWholeLists(gate) && [
    h("h3", "Distribution of scores"),
    distributionChart(dimension.bins, [{ name, counts: dimension.now.counts }]),
  ];
  return card(
    [name, " ", found.verdict && verdictChip(found), " ", top_k && h("span.muted.subtitle", `top ${top_k} of each list`)],
    h("div.columns.roomy", h("div", figures(found, dimension), distribution), dimension && worstRequests(gate, view, rows, dimension)),
  );
}

function compositeCard({ composite, composite_floor, weights }) {
  const weighted = Object.entries(weights ?? {}).map(([name, weight]) => `${weight} × ${name}`);
  return card(
    "Composite",
    facts([
      ["Weighted mean", beside(number(composite), composite_floor != null && `limit ${composite_floor}`)],
      ["Weights", weighted.join(", ")],
    ]),
  );
}

gateViews.scores = async (gate) => {
  const view = findView(gate);
  const rows = view ? await load(`rows-${view.index}`) : [];
  const dimensions = Object.entries(gate.data.dimensions ?? {});
  if (!dimensions.length) return null;
  const isBad = ([, found]) => found.verdict != null && found.verdict !== "passed";
  const worstFirst = dimensions.toSorted((a, b) => isBad(b) - isBad(a));
  return [
    "composite" in gate.data && compositeCard(gate.data),
    worstFirst.map(([name, found]) => dimensionCard(gate, view, rows, name, found)),
  ];
};
