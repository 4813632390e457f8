// `assert_experiment`: treatments against their control. A gate that stored no decisions is shown by its lines.

const { h, card, table, disclosure, whole, gateViews, gateSummaries, href, requestLink } = recjudge;
const { diagnosisCards, feedLinks } = recjudge.diagnosis;

const FEEDS = 3;

const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));
const links = (gate, ids, dimension) => ids.map((id, index) => [index > 0 && ", ", requestLink(gate, id, { dimension })]);

function checksTable(gate, treatment, checks) {
  const row = (check) => {
    const { text, tone } = check;
    const worst = tone === "bad" && check.examples.length > 0 && h("div.small", "Worst: ", links(gate, check.examples.slice(0, FEEDS), check.name));
    return [[h("b", text.subject), " ", h(`span.chip.${tone}`, text.verdict), worst], text.before, text.after, text.change, text.margin];
  };
  return checks.length > 0 && table(["", ...numeric(gate.data.control, treatment.arm, "Change", "Margin")], checks.map(row));
}

function figuresCard(gate, treatment, ...more) {
  const [group] = treatment.diagnosis.groups;
  return card(
    [treatment.arm, " ", h("span.muted.subtitle", treatment.sizes)],
    !gate.passed && treatment.caveats.map((caveat) => h("p.notice.warn", caveat)),
    checksTable(gate, treatment, treatment.table),
    [...treatment.scales, ...treatment.legend].map((line) => h("p.small.muted", line)),
    group && h("p.who", h("b", group.text), " Feeds to open: ", feedLinks(gate, group, group.feeds.slice(0, FEEDS))),
    more,
  );
}

function findingsCard(gate, { arm, findings }) {
  const finding = ({ text, dimension, examples }) => h("li", text, h("div.small.muted", "See ", links(gate, examples, dimension)));
  return findings.length > 0 && card(["What changed in the feeds ", h("span.muted.subtitle", arm)], h("ul.findings", findings.map(finding)));
}

gateViews.experiment = (gate) => {
  const { decisions, treatments, control } = gate.data;
  const parts = (treatment) => {
    const { checks, diagnosis, arm } = treatment;
    const everyCheck = disclosure(`All ${whole(checks.length)} checks`, () => checksTable(gate, treatment, checks));
    return [figuresCard(gate, treatment, everyCheck), diagnosisCards(gate, diagnosis, { before: control, now: arm }), findingsCard(gate, treatment)];
  };
  return decisions && treatments.map(parts);
};

gateSummaries.experiment = (gate, n) => {
  if (!gate.data.decisions) return { runs: [] };
  const onward = () => h("p.onward", h("a", { href: href("gate", { n }) }, "All of the diagnosis →"));
  return { content: gate.data.treatments.map((treatment) => figuresCard(gate, treatment, onward())), runs: [gate] };
};
