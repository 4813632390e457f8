// What a dimension's scale means: which end is bad, and how to say so.

const { h, number, viewHref } = recjudge;

/** A score or a change, turned so that more is better. */
const merit = (value, dimension) => (dimension?.lower_is_better ? -value : value);

/** A figure of the whole set, such as an AUC, cannot be said to have changed in one request. */
const hasChanges = (dimension) => dimension.is_paired;

function worstWords(dimension) {
  if (dimension?.lower_is_better) return { end: "Highest", move: "rise", moved: "rose" };
  return { end: "Lowest", move: "fall", moved: "fell" };
}

/** A metric of the whole set, such as coverage, gives a request no score, and so has no worst ones. */
function worstRequestsHref(view, dimension, parameters) {
  if (!dimension.scores_requests) return null;
  const sort = hasChanges(dimension) ? "change" : "score";
  return viewHref("requests", view, { sort, dimension: dimension.name, ...parameters });
}

/** An end that the scale lacks is null. */
function scaleText({ low, high, lower_is_better }) {
  let reach = "any number";
  if (low != null && high != null) reach = `scale ${low} to ${high}`;
  else if (low != null) reach = `from ${low} up`;
  else if (high != null) reach = `up to ${high}`;
  return lower_is_better ? `${reach}, lower is better` : reach;
}

/** The worst level is bad news; a continuous measure has no such level. */
function judgmentTone(judgment, dimension) {
  if (judgment.status !== "scored" || judgment.fallback) return "warn";
  const worst = dimension.lower_is_better ? dimension.high : dimension.low;
  return dimension.levels.length && judgment.score === worst ? "bad" : "plain";
}

/** The arrow says which way a request's score went, and the colour whether that is good. A broken list gains nothing. */
function change(difference, dimension, row) {
  if (!difference) return null;
  const gain = row.list_faults ? "plain" : "good";
  const arrow = difference < 0 ? "▼" : "▲";
  return h(`span.change.toned.${merit(difference, dimension) < 0 ? "bad" : gain}`, `${arrow} ${number(Math.abs(difference), dimension.digits)}`);
}

Object.assign(recjudge, { merit, hasChanges, worstWords, worstRequestsHref, scaleText, judgmentTone, change });
