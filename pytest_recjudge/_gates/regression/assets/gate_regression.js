// `assert_no_regression`: a run against its baseline.

const { h, card, table, facts, whole, gateViews } = recjudge;
const { requestLink, verdictChip, sideNames } = recjudge;

const EXAMPLES = 3;
const MOVED = 12;
const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));

function checkRow(gate, check) {
  const { text } = check;
  const examples = check.verdict === "held" ? [] : check.examples.slice(0, EXAMPLES);
  const links = examples.map((id) => [requestLink(gate, id), " "]);
  return [[text.subject, h("div.small", links)], text.before, text.after, text.change, text.margin, text.verdict];
}

function evaluatorChange(gate, { dimension, evaluator }) {
  const row = (one) => [
    requestLink(gate, one.case, { dimension, position: one.position, item: one.item, side: "before" }),
    ...[one.before, one.after, one.label].map((score) => (score == null ? "" : recjudge.scoreText(score))),
    one.mark ?? "unreviewed",
  ];
  const headings = ["Request", ...numeric("Old judge", "New judge", "Label"), "Mark"];
  return card(
    [`The evaluator of ${dimension} changed `, verdictChip(evaluator)],
    facts([["Scores that moved", `${whole(evaluator.moved)} of ${whole(evaluator.compared)}`]]),
    evaluator.worst.length > 0 && table(headings, evaluator.worst.slice(0, MOVED).map(row)),
  );
}

gateViews.no_regression = (gate) => {
  const { data } = gate;
  if (!data.table) return null;
  const sides = sideNames(gate);
  const headings = ["", ...numeric(sides.before, sides.now, "Change", "Margin"), ""];
  return [
    card("Checks", table(headings, data.table.map((check) => checkRow(gate, check)))),
    recjudge.diagnosis.diagnosisCards(gate, data.diagnosis, sides),
    data.dimensions.filter((one) => one.evaluator).map((one) => evaluatorChange(gate, one)),
  ];
};
