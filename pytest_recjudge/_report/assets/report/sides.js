// The old and the new side of one request: which of its lists is shown, and the judgments of that list.

const { h, viewHref, select, sideNames } = recjudge;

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

Object.assign(recjudge, { drawToShow, sideOf, drawPicker });
