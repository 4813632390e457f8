// What changed, on the first screen; and each dimension's distribution, positions and trend.

const { h, card, table, disclosure, number, signed, whole, count, words, pages } = recjudge;
const { intervalChart, lineChart, distributionChart } = recjudge;
const { viewHref, viewName, pageHeading, differenceTone } = recjudge;

const VIEWS_ON_OVERVIEW = 4;

function requestsHref(view, dimension) {
  return viewHref("requests", view, { sort: dimension.difference ? "change" : "score", dimension: dimension.name });
}

function differences(view, dimensions) {
  const rows = dimensions.map((dimension) => ({
    ...dimension.difference,
    label: dimension.name,
    href: requestsHref(view, dimension),
    note: `${number(dimension.difference.before)} → ${number(dimension.difference.after)}`,
    tone: differenceTone(dimension.difference),
  }));
  return intervalChart(rows, { format: signed, axis: "change, 95% interval" });
}

function means(view, dimensions) {
  const rows = dimensions.map((dimension) => ({
    ...dimension.now.mean,
    label: dimension.name,
    href: requestsHref(view, dimension),
    note: `${dimension.low} to ${dimension.high}${dimension.kind === "goal" ? " · goal" : ""}`,
  }));
  return intervalChart(rows, { reference: Math.min(...dimensions.map(({ low }) => low)), axis: "mean, 95% interval" });
}

function listChanges(view) {
  const parts = Object.entries(view.changes).map(([state, n]) =>
    h("a", { href: viewHref("requests", view, { show: state }) }, `${whole(n)} ${recjudge.CHANGES[state].toLowerCase()}`),
  );
  return h("p.small.muted", count(view.requests, "request"), parts.map((part) => [" · ", part]));
}

/** A view's differences from its baseline, and the means of the dimensions that have none. */
function summary(view) {
  const compared = view.dimensions.filter((dimension) => dimension.difference);
  const alone = view.dimensions.filter((dimension) => !dimension.difference);
  const caveats = Map.groupBy(view.dimensions.filter(({ caveat }) => caveat), ({ caveat }) => caveat);
  return card(
    [compared.length ? "What changed" : "Scores", " ", h("span.muted.subtitle", viewName(view))],
    listChanges(view),
    compared.length > 0 && differences(view, compared),
    alone.length > 0 && means(view, alone),
    [...caveats].map(([caveat, those]) => h("p.notice.warn", `${those.map(({ name }) => name).join(", ")}: ${caveat}`)),
    [...new Set(view.dimensions.map(({ note }) => note))].map((note) => note && h("p.small.muted", note)),
  );
}

/** The candidate first, so that it keeps one colour on every chart. */
const sides = (view, dimension) =>
  [[view.run, dimension.now], [view.baseline, dimension.before]].filter(([, figures]) => figures);

function statuses(view, dimension) {
  const both = sides(view, dimension);
  const names = [...new Set(both.flatMap(([, figures]) => Object.keys(figures.statuses)))];
  const mean = ({ value, low, high }) => [number(value), low != null && h("span.muted", ` (${number(low)} to ${number(high)})`)];
  return table(
    ["Run", ...["Mean", ...names.map((name) => name[0].toUpperCase() + words(name).slice(1))].map((label) => ({ label, numeric: true }))],
    both.map(([label, figures]) => [label, mean(figures.mean), ...names.map((name) => whole(figures.statuses[name] ?? 0))]),
  );
}

function positions(view, dimension) {
  const series = sides(view, dimension).map(([name, figures]) => ({ name, points: figures.positions }));
  const longest = Math.max(...series.map(({ points }) => points.length));
  if (longest < 2) return null;
  const steps = Array.from({ length: longest }, (_, index) => index + 1);
  return h("div", h("h3", "Mean by position"), lineChart(steps, series, { axis: "position", include: [dimension.low, dimension.high] }));
}

function dimensionCard(view, dimension) {
  const groups = sides(view, dimension).map(([name, figures]) => ({ name, counts: figures.counts }));
  const [byPosition, counts] = [positions(view, dimension), statuses(view, dimension)];
  const levels = () => table(["Score", "Meaning"], dimension.levels);
  return card(
    [dimension.name, " ", h("span.chip", dimension.kind), " ", h("span.chip", `${dimension.scope} scope`)],
    h("p.muted", dimension.question),
    dimension.note && h("p.muted", dimension.note),
    dimension.caveat && h("p.notice.warn", dimension.caveat),
    h(
      "div.columns.roomy",
      h("div", h("h3", "Distribution of scores"), distributionChart(dimension.bins, groups), byPosition && counts),
      byPosition ?? h("div", h("h3", "Judgments"), counts),
    ),
    dimension.levels.length > 0 && disclosure("What each score means", levels),
    h("p.onward", h("a", { href: requestsHref(view, dimension) }, dimension.difference ? "Requests that fell most →" : "Lowest requests →")),
  );
}

pages.scores = (_, view) => [
  pageHeading("Scores", "scores", view),
  summary(view),
  view.dimensions.map((dimension) => dimensionCard(view, dimension)),
];

function trendCard({ set, dimension, low, high, versions, points }) {
  const breaks = versions.filter((_, index) => points[index].gap);
  return card(
    [dimension, " ", h("span.muted.subtitle", set)],
    lineChart(versions, [{ name: "mean score", points }], { axis: "version", include: [low, high] }),
    breaks.length > 0 && h("p.notice.warn", `The evaluator changed at ${breaks.join(", ")}. Scores across a break are not one scale.`),
  );
}

pages.trend = () => [
  h("h1", "Trend"),
  h("p.muted", "Each recorded version's mean over its own requests, with a 95% interval."),
  h("div.columns", recjudge.report.trend.map(trendCard)),
];

/** For the first screen. The views of failed gates come first. */
recjudge.changes = () => {
  const { views } = recjudge.report;
  const others = views.slice(VIEWS_ON_OVERVIEW).map((view) => h("li", h("a", { href: viewHref("scores", view) }, viewName(view))));
  return [views.slice(0, VIEWS_ON_OVERVIEW).map(summary), others.length > 0 && card("Other runs", h("ul.others", others))];
};
