// The figures of the first screen: what changed in each run, or how each arm stands.

const { h, load, card, whole, count, intervalChart, gateSummaries } = recjudge;
const { viewHref, viewName, findView, worstRequestsHref, scaleText } = recjudge;

const VIEWS_ON_OVERVIEW = 4;

/** Only dimensions of one scale can share an axis. */
function byScale(dimensions) {
  const scaleOf = ({ name, low, high }) => (low == null || high == null ? name : `${low} to ${high}`);
  return [...Map.groupBy(dimensions, scaleOf).values()];
}

function differences(view, dimensions) {
  const row = (dimension) => {
    const { difference } = dimension;
    const direction = dimension.lower_is_better ? " · lower is better" : "";
    return {
      ...difference,
      label: dimension.name,
      href: worstRequestsHref(view, dimension),
      note: `${difference.before} → ${difference.after}${direction}`,
    };
  };
  return intervalChart(dimensions.map(row), { axis: "mean change, 95% interval" });
}

function levelChart(rows, dimensions) {
  const what = dimensions.every((dimension) => dimension.per_request) ? "mean" : "figure";
  const [{ low, high, levels }] = dimensions;
  // A recall of 0.004 would be lost on an axis that ran to 1.
  const include = levels.length ? [high] : [];
  return intervalChart(rows, { reference: low, include, axis: `${what}, 95% interval` });
}

const about = (dimension) => scaleText(dimension) + (dimension.kind === "goal" ? " · goal" : "");

function means(view, dimensions) {
  const row = (dimension) => ({
    ...dimension.now.mean,
    label: dimension.name,
    href: worstRequestsHref(view, dimension),
    note: about(dimension),
  });
  return levelChart(dimensions.map(row), dimensions);
}

/** A figure over all arms would be no arm's. */
function meansByArm(view, dimension) {
  const row = ({ arm, mean }) => ({ ...mean, label: arm, href: worstRequestsHref(view, dimension, { show: `arm:${arm}` }) });
  return [h("h3", dimension.name, " ", h("span.muted.subtitle", about(dimension))), levelChart(dimension.arms.map(row), [dimension])];
}

function listChanges(view) {
  const link = ([state, n]) => h("a", { href: viewHref("requests", view, { show: state }) }, `${whole(n)} ${recjudge.CHANGES[state].toLowerCase()}`);
  const parts = Object.entries(view.changes).map(link);
  const arms = view.arms.length > 0 && ` in ${count(view.arms.length, "arm")}`;
  return h("p.small.muted", count(view.requests, "request"), arms, parts.map((part) => [" · ", part]), view.excerpt && [" · ", view.excerpt]);
}

/** A view's differences from its baseline, and the means of the dimensions that have none. */
function viewSummary(view) {
  const compared = view.dimensions.filter((dimension) => dimension.difference);
  const alone = view.dimensions.filter((dimension) => !dimension.difference);
  const hasArms = view.arms.length > 0;
  const caveats = Map.groupBy(view.dimensions.filter(({ caveat }) => caveat), ({ caveat }) => caveat);
  const notes = new Set(view.dimensions.map(({ note }) => note).filter(Boolean));
  if (view.pooling) notes.add(view.pooling);
  else if (view.is_gated) notes.add("Each figure here is over all requests of its run. The gate's are over the pairs that it compared.");
  return card(
    [compared.length ? "What changed" : "Scores", " ", h("span.muted.subtitle", viewName(view))],
    listChanges(view),
    hasArms && compared.length > 0 && h("p.notice.warn", "The changes are of all arms together, so they are no one arm's."),
    byScale(compared).map((alike) => differences(view, alike)),
    hasArms ? alone.map((dimension) => meansByArm(view, dimension)) : byScale(alone).map((alike) => means(view, alike)),
    [...caveats].map(([caveat, those]) => h("p.notice.warn", `${those.map(({ name }) => name).join(", ")}: ${caveat}`)),
    [...notes].map((note) => h("p.small.muted", note)),
  );
}

/**
 * The summary of each view, where a gate has a better one than its means. `gateSummaries[name](gate, n)` gives
 * { content, runs, pooling }: the card, the { set, run } that it speaks for, and how their plain means differ from it.
 */
async function summariesByGates() {
  const found = new Map();
  for (const [n, gate] of Object.entries(recjudge.report.gates)) {
    if (!gateSummaries[gate.name]) continue;
    const { content, runs, pooling } = gateSummaries[gate.name]({ ...gate, data: await load(`gate-${n}`) }, n);
    for (const view of runs.map(findView).filter(Boolean)) {
      view.pooling = pooling;
      found.set(view, [...(found.get(view) ?? []), content]);
    }
  }
  return found;
}

/** The views of failed gates come first. */
async function changes() {
  const { views } = recjudge.report;
  const byGates = await summariesByGates();
  const summaries = views.slice(0, VIEWS_ON_OVERVIEW).flatMap((view) => byGates.get(view) ?? viewSummary(view));
  const others = views.slice(VIEWS_ON_OVERVIEW).map((view) => h("li", h("a", { href: viewHref("scores", view) }, viewName(view))));
  return [[...new Set(summaries)], others.length > 0 && card("Other runs", h("ul.others", others))];
}

Object.assign(recjudge, { viewSummary, changes });
