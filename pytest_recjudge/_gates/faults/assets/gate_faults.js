// `assert_faults_caught`: each fault, and whether the regression gate went red on it.

const { h, card, table, count, words, gateViews } = recjudge;

const TONES = { caught: "good", missed: "bad", "not judged": "bad", "not applicable": "warn" };

function row(trial) {
  return [
    [words(trial.fault), h("div.small.muted", `${trial.words}, in ${count(trial.lists, "list")}`)],
    h(`span.chip.${TONES[trial.outcome]}`, trial.outcome),
    h("div.wide", trial.why),
  ];
}

gateViews.faults_caught = ({ data }) => {
  const caughtLast = data.trials.toSorted((a, b) => (a.outcome === "caught") - (b.outcome === "caught"));
  return caughtLast.length > 0 && card("Faults", table(["Fault", "Outcome", "What caught it, or what would help"], caughtLast.map(row)));
};
