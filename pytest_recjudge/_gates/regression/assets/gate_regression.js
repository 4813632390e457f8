// `assert_no_regression`: a run against its baseline.

const { h, card, table, facts, number, signed, whole, count, gateViews } = recjudge;
const { intervalChart, viewHref, findView, requestLink, verdictChip, change, sideNames, worstWords } = recjudge;
const { numeric, confidence, gravestFirst, problems, checkName, checksChart, factsCard } = recjudge.checks;

const WORST_SHOWN = 6;

function evaluatorChange(gate, { dimension, evaluator, lists_part, judge_part }, data) {
  const parts = [[lists_part, "Due to the lists"], [judge_part, "Due to the judge"]].filter(([part]) => part);
  const row = (one) => [
    [
      requestLink(gate, one.case, { dimension, position: one.position, item: one.item, side: "before" }),
      " ",
      h("span.muted", one.item),
    ],
    ...[one.before, one.after, one.label].map((score) => (score == null ? "" : recjudge.scoreText(score))),
    one.mark ?? "unreviewed",
  ];
  const marks = ["improved", "same", "regressed", "unreviewed", "lapsed"]
    .filter((mark) => evaluator[mark])
    .map((mark) => `${whole(evaluator[mark])} ${mark}`);
  return [
    h("h3", "The evaluator changed ", verdictChip(evaluator)),
    h(
      "div.columns.roomy",
      facts([
        ["Scores that moved", `${whole(evaluator.moved)} of ${whole(evaluator.compared)}`],
        ["Of those", marks.join(", ")],
        ["Labelled", evaluator.labelled ? `${whole(evaluator.labelled)}, with ${evaluator.label_source}` : null],
      ]),
      parts.length > 0 && intervalChart(parts.map(([part, label]) => ({ ...part, label })), { format: signed, axis: confidence(data) }),
    ),
    evaluator.worst.length > 0 && table(["Request", ...numeric("Old judge", "New judge", "Label"), "Mark"], evaluator.worst.slice(0, 2 * WORST_SHOWN).map(row)),
  ];
}

function dimensionChange(gate, one) {
  const { dimension, changed, worst } = one;
  // The lists are compared under one evaluator, so their evidence is in the baseline as it was judged again.
  const lists = changed.some((what) => what !== "lists" && what !== "catalog") ? { ...gate, baseline: gate.data.rejudged } : gate;
  const view = findView(lists);
  const scale = view?.dimensions.find(({ name }) => name === dimension);
  const row = (fall) => [requestLink(lists, fall.case, { dimension }), number(fall.before), number(fall.after), change(fall.after - fall.before, scale)];
  const falls = worst.length > 0 && [
    table([worstWords(scale).moved === "fell" ? "Fell most" : "Rose most", ...numeric(sideNames(gate).before, sideNames(gate).now, "Change")], worst.slice(0, WORST_SHOWN).map(row)),
    view && h("p.onward", h("a", { href: viewHref("requests", view, { sort: "change", dimension }) }, `All requests, by their ${worstWords(scale).move} →`)),
  ];
  return card(
    [dimension, " ", verdictChip(one), " ", one.gained && h("span.chip.good", "a gain"), " ", h("span.muted.subtitle", count(one.pairs, "pair"), changed.length > 0 && ` · changed: ${changed.join(", ")}`)],
    h("div.columns.roomy", h("div", checksChart(one, gate.data)), falls && h("div", falls)),
    one.evaluator && evaluatorChange(gate, one, gate.data),
  );
}

function mustPass(gate, id, dimension, what, { before, after }) {
  return h("p.notice.bad", "Must-pass ", requestLink(gate, id, { dimension }), `: ${what} went from ${number(before)} to ${number(after)}.`);
}

gateViews.no_regression = (gate) => {
  const { data } = gate;
  const listFacts = factsCard(gate, data.facts, sideNames(gate));
  const factsLead = data.facts?.some((check) => check.verdict === "regressed");
  return [
    problems(data),
    data.must_pass.map((fall) => mustPass(gate, fall.case, fall.dimension, fall.dimension, fall)),
    (data.broken ?? []).map((one) => mustPass(gate, one.case, null, checkName(one).toLowerCase(), one)),
    factsLead && listFacts,
    recjudge.diagnosis.diagnosisCards(gate, data.diagnosis, sideNames(gate)),
    gravestFirst(data.dimensions).map((one) => dimensionChange(gate, one)),
    !factsLead && listFacts,
  ];
};
