// Each dimension's distribution, positions and trend.

const { h, card, table, disclosure, whole, words, pages, lineChart, distributionChart } = recjudge;
const { viewHref, sideNames, pageHeading, viewSummary, worstRequestsHref, hasChanges, worstWords, scaleText } = recjudge;

const FAULTS = new Set(["judge_failed", "fetch_failed", "fallback"]);

/** The new run and then the old, so that each keeps its colour on every chart. With no old run, each arm. */
function sides(view, dimension) {
  const names = sideNames(view);
  const now = { name: names.now, ...dimension.now };
  if (dimension.before) return [now, { name: names.before, isOld: true, ...dimension.before }];
  if (dimension.arms.length) return dimension.arms.map((figures) => ({ name: figures.arm, ...figures }));
  return [now];
}

function statuses(view, dimension) {
  const shown = sides(view, dimension);
  const names = [...new Set(shown.flatMap((side) => Object.keys(side.statuses)))];
  const figure = ({ text, low, range }) => [text, low != null && h("span.muted", ` (${range})`)];
  const tally = (side, status) => {
    const n = side.statuses[status] ?? 0;
    if (status === "scored") return [whole(n), h("span.muted", ` (${side.scored})`)];
    if (n === 0 || side.isOld) return whole(n);
    const show = FAULTS.has(status) ? "faults" : "unscored";
    return h("a", { href: viewHref("requests", view, { show }) }, whole(n));
  };
  const labels = [dimension.per_request ? "Mean" : "Figure", ...names.map((name) => name[0].toUpperCase() + words(name).slice(1))];
  return table(
    [shown[0].arm ? "Arm" : "Run", ...labels.map((label) => ({ label, numeric: true }))],
    shown.map((side) => [side.name, figure(side.mean), ...names.map((status) => tally(side, status))]),
  );
}

function positions(view, dimension) {
  const series = sides(view, dimension).map(({ name, positions }) => ({ name, points: positions }));
  const longest = Math.max(...series.map(({ points }) => points.length));
  if (longest < 2) return null;
  const steps = Array.from({ length: longest }, (_, index) => index + 1);
  return h("div", h("h3", "Mean by position"), lineChart(steps, series, { axis: "position", include: [dimension.low, dimension.high] }));
}

function scoresOfRequests(view, dimension) {
  const distribution = distributionChart(dimension.bins, sides(view, dimension));
  const byPosition = positions(view, dimension);
  const counts = statuses(view, dimension);
  const levels = () => table(["Score", "Meaning"], dimension.levels);
  const { end, moved } = worstWords(dimension);
  const onward = hasChanges(dimension) ? `Requests that ${moved} most →` : `${end} requests →`;
  return [
    !dimension.per_request && h("p.muted", "Its figure belongs to the whole set, and is not the mean of the scores below."),
    h(
      "div.columns.roomy",
      h("div", h("h3", "Distribution of scores"), distribution, byPosition && counts),
      byPosition ?? h("div", h("h3", "Judgments"), counts),
    ),
    dimension.levels.length > 0 && disclosure("What each score means", levels),
    h("p.onward", h("a", { href: worstRequestsHref(view, dimension) }, onward)),
  ];
}

function dimensionCard(view, dimension) {
  const scope = dimension.scores_requests ? `${dimension.scope} scope` : "whole set";
  return card(
    [dimension.name, " ", h("span.chip", dimension.kind), " ", h("span.chip", scope), " ", h("span.muted.subtitle", scaleText(dimension))],
    h("p.muted", dimension.question),
    dimension.note && h("p.muted", dimension.note),
    dimension.caveat && h("p.notice.warn", dimension.caveat),
    dimension.scores_requests ? scoresOfRequests(view, dimension) : statuses(view, dimension),
  );
}

pages.scores = (_, view) => [
  pageHeading("Scores", "scores", view),
  viewSummary(view),
  view.dimensions.map((dimension) => dimensionCard(view, dimension)),
];

function trendCard({ set, dimension, versions, breaks, series }) {
  return card(
    [dimension.name, " ", h("span.muted.subtitle", `${set} · ${scaleText(dimension)}`)],
    lineChart(versions, series, { axis: "version", include: [dimension.low, dimension.high] }),
    breaks.length > 0 && h("p.notice.warn", `The evaluator changed at ${breaks.join(", ")}. Scores across a break are not one scale.`),
  );
}

pages.trend = () => [
  h("h1", "Trend"),
  recjudge.report.recordings.map(recjudge.recordingsView),
  recjudge.report.trend.length > 0 && h("p.muted", "Each recorded version's figure over its own requests, with a 95% interval."),
  h("div.columns", recjudge.report.trend.map(trendCard)),
];
