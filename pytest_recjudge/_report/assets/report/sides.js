// The old and the new side of one request: which of its lists is shown, and the judgments of that list.

const { h, load, viewHref, select, sideNames } = recjudge;

/** A recommender with `samples=` gives several lists. */
const listsOf = ({ items = [], draws = [] }) => [items, ...draws];

/** The draw that the address names, or else the first that holds the item that it names. Counted from 1. */
function drawToShow(entry, parameters) {
  if (parameters.draw) return parseInt(parameters.draw) || 1;
  const lists = listsOf((entry[parameters.side] ?? entry.now ?? entry.before).request);
  const index = lists.findIndex((items) => items.some(({ id }) => id === parameters.item));
  return Math.max(0, index) + 1;
}

/** One run's side of the request, with one of its lists and the judgments of that. */
function sideOf(entry, name, view, draw) {
  const { request } = entry[name];
  const lists = listsOf(request);
  const shown = lists[draw - 1] ? draw : 1;
  const side = {
    ...entry[name],
    name,
    label: name === "now" ? view.run : view.baseline,
    heading: sideNames(view)[name],
    request: { ...request, items: lists[shown - 1] },
    pictures: entry.pictures,
    marks: entry[name].marks[shown - 1],
    hits: entry[name].hits[shown - 1],
    draws: lists.length,
    draw: shown,
  };
  side.judgments = judgmentsOf(side).filter((judgment) => (judgment.draw ?? 1) === shown);
  return side;
}

function drawPicker({ view, parameters, sides }) {
  const draws = Math.max(...sides.map((side) => side.draws));
  if (draws === 1) return null;
  const choices = Array.from({ length: draws }, (_, index) => [index + 1, `Draw ${index + 1} of ${draws}`]);
  const show = (draw) => (location.hash = viewHref("request", view, { id: parameters.id, dimension: parameters.dimension, draw }));
  return h("div.toolbar", select("Draw", choices, parameters.draw, show), h("span.muted", "A request's score is the mean over its draws."));
}

/** Each judgment of one side, with what its panel needs to know. */
function judgmentsOf(side) {
  const { columns, evaluators } = recjudge.report;
  const named = (values) => Object.fromEntries(columns.map((column, index) => [column, values[index]]));
  return Object.entries(side.dimensions).flatMap(([name, { evaluator, judgments }]) =>
    judgments.map(([usual, rare]) => ({ ...named(usual), ...rare, name, evaluator: evaluators[evaluator], side })),
  );
}

/** The labels of this request that the agreement gates of its run list. */
async function labelledIn(id, view) {
  const found = [];
  for (const [n, gate] of Object.entries(recjudge.report.gates)) {
    if (gate.name !== "kappa" || gate.set !== view.set || gate.run !== view.run) continue;
    const data = await load(`gate-${n}`);
    const inCells = (data.cells ?? []).flatMap((cell) => cell.listed);
    const own = [...(data.disagreements ?? []), ...inCells].filter((one) => one.case === id);
    found.push(...own.map((one) => ({ ...one, dimension: data.dimension })));
  }
  return found;
}

/** All that is shown of the request `parameters.id`. Null where the report does not hold it. */
async function openRequest(view, parameters) {
  const rows = await load(`rows-${view.index}`);
  const index = rows.findIndex((row) => row.id === parameters.id);
  if (index < 0) return null;
  const { chunk } = recjudge.report;
  const entry = (await load(`requests-${view.index}-${Math.floor(index / chunk)}`))[index % chunk];
  if (entry.before?.borrows_user) entry.before.request.user = entry.now.request.user;
  const draw = drawToShow(entry, parameters);
  const sides = ["before", "now"].filter((name) => entry[name]).map((name) => sideOf(entry, name, view, draw));
  const labelled = await labelledIn(parameters.id, view);
  return { view, rows, row: rows[index], sides, labelled, gates: entry.gates, parameters: { ...parameters, draw: draw > 1 ? draw : null } };
}

Object.assign(recjudge, { openRequest, drawPicker });
