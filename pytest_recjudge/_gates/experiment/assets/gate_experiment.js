// `assert_experiment`: treatments against their control. A gate that stored no decisions is shown by its lines.

const { h, card, checkRows, disclosure, whole, gateViews, gateSummaries, href, requestLink } = recjudge;
const { diagnosisCards, feedLinks } = recjudge.diagnosis;

const FEEDS = 3;

const links = (gate, ids, dimension) => ids.map((id, index) => [index > 0 && ", ", requestLink(gate, id, { dimension })]);

function worstFeeds(gate, checks) {
  const line = ({ text, examples, name }) => h("p.small", `Worst on ${text.subject}: `, links(gate, examples.slice(0, FEEDS), name));
  return checks.filter(({ verdict, examples }) => ["regressed", "worsened"].includes(verdict) && examples.length > 0).map(line);
}

function figuresCard(gate, treatment, ...more) {
  const [group] = treatment.diagnosis.groups;
  return card(
    [treatment.arm, " ", h("span.muted.subtitle", treatment.sizes)],
    !gate.passed && treatment.caveats.map((caveat) => h("p.notice.warn", caveat)),
    checkRows(treatment.table),
    [...treatment.scales, ...treatment.legend].map((line) => h("p.small.muted", line)),
    worstFeeds(gate, treatment.table),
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
    const everyCheck = disclosure(`All ${whole(checks.length)} checks`, () => checkRows(checks));
    return [figuresCard(gate, treatment, everyCheck), diagnosisCards(gate, diagnosis, { before: control, now: arm }), findingsCard(gate, treatment)];
  };
  return decisions && treatments.map(parts);
};

gateSummaries.experiment = (gate, n) => {
  if (!gate.data.decisions) return { runs: [] };
  const onward = () => h("p.onward", h("a", { href: href("gate", { n }) }, "All of the diagnosis →"));
  return { content: gate.data.treatments.map((treatment) => figuresCard(gate, treatment, onward())), runs: [gate] };
};
