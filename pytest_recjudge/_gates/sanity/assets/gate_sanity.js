// The gate that tests a judge against probes.

const { h, card, table, percent, whole, words, gateViews, verdictChip } = recjudge;

const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));

gateViews.judge_sane = ({ data }) => {
  const outcome = ({ passed, skipped }) =>
    passed == null ? h("span.muted", skipped ?? "not run") : verdictChip({ passed, verdict: passed ? "passed" : "failed" });
  const row = (probe) => [
    [words(probe.probe), h("div.small.muted", `${probe.dimension} should be ${probe.expect === "same" ? "the same" : probe.expect}`)],
    [percent(probe.rate), h("div.small.muted", `${whole(probe.followed)} of ${whole(probe.tried)}`)],
    [outcome(probe), probe.unscored > 0 && h("div.small.muted", `${whole(probe.unscored)} unscored`)],
  ];
  const headings = ["Probe", ...numeric("It was"), "Outcome"];
  return card("Probes", table(headings, data.probes.map(row)));
};
