// `assert_experiment`: treatments against their control.

const { h, card, table, disclosure, number, signed, whole, words, gateViews, gateSummaries, href } = recjudge;
const { intervalChart, distributionChart, requestLink, verdictChip, verdictTone } = recjudge;
const { numeric, confidence, joined, gravestFirst, problems, checksChart, factsCard } = recjudge.checks;
const { diagnosisCards } = recjudge.diagnosis;

function shiftChart(title, shifts, data) {
  const row = ({ name, before, after, difference, moved }) => ({
    ...difference,
    label: name,
    note: `${number(before)} → ${number(after)}${moved ? " · moved" : ""}`,
    tone: moved ? "warn" : "",
  });
  return shifts.length > 0 && h("div", h("h3", title), intervalChart(shifts.map(row), { format: signed, axis: confidence(data) }));
}

/** For figures in different units, which cannot share an axis. */
function shiftTable(title, shifts, data) {
  const row = ({ name, before, after, difference: { value, low, high }, moved }) => {
    const digits = value && Math.max(before, after) < 0.1 ? 4 : 2;
    const interval = low != null && h("div.small.muted", `${signed(low, digits)} to ${signed(high, digits)}`);
    return [[name, " ", moved && h("span.chip.warn", "moved")], number(before, digits), number(after, digits), [signed(value, digits), interval]];
  };
  const movedFirst = shifts.toSorted((a, b) => b.moved - a.moved);
  return shifts.length > 0 && h("div", h("h3", title), table(["", ...numeric("Control", "Treatment", "Change")], movedFirst.map(row)));
}

function finding(gate, { text, dimension, cases, control_cases }) {
  const links = (ids) => joined(ids.map((id) => requestLink(gate, id, { dimension })));
  return h(
    "li",
    text,
    h("div.small.muted", cases.length > 0 && ["See ", links(cases)], control_cases.length > 0 && [` · in ${gate.data.control}: `, links(control_cases)]),
  );
}

function armDistributions(arms, dimension) {
  const found = arms.filter((arm) => arm.dimensions[dimension]).map(({ name, dimensions }) => [name, dimensions[dimension].distribution]);
  const bins = [...new Set(found.flatMap(([, counts]) => Object.keys(counts)))].sort((a, b) => parseFloat(a) - parseFloat(b));
  const groups = found.map(([name, counts]) => ({ name, counts: bins.map((bin) => counts[bin] ?? 0) }));
  return bins.length > 0 && bins.length <= 11 && h("div", h("h3", "Distribution of scores"), distributionChart(bins, groups));
}

function treatmentDimension(gate, treatment, one) {
  const { data } = gate;
  const arms = [data.arms.find(({ name }) => name === treatment.arm), data.arms[0]];
  const lowest = (arms[0].dimensions[one.dimension]?.lowest ?? []).map(({ case: id, score }) => [
    requestLink(gate, id, { dimension: one.dimension }),
    ` ${number(score)}`,
  ]);
  const details = () => [
    h(
      "div.columns.roomy",
      h("div", h("h3", "Checks"), checksChart(one, data), armDistributions(arms, one.dimension)),
      shiftTable("Features of the lists", one.features, data),
      shiftChart("By position", one.by_position, data),
      shiftChart("By tag", one.by_tag, data),
    ),
    lowest.length > 0 && h("p.small", "Lowest requests: ", joined(lowest)),
  ];
  const about = [one.kind, `${one.scope} scope`, one.spread && `${one.spread} change`].filter(Boolean).join(" · ");
  const section = disclosure([h("b", one.dimension), " ", verdictChip(one), " ", h("span.muted.small", about)], details);
  section.classList.add("part");
  return section;
}

function meansChart(gate, treatment) {
  const row = (one) => {
    const [check] = one.checks;
    const note = `${one.kind} · ${number(check?.before)} → ${number(check?.after)} · ${one.verdict}`;
    return { ...check?.difference, label: one.dimension, note, tone: one.verdict === "held" ? "" : verdictTone(one) };
  };
  return h("div", h("h3", "Dimensions"), intervalChart(treatment.dimensions.map(row), { format: signed, axis: confidence(gate.data) }));
}

function behaviourTable(gate, treatment) {
  const signals = gate.data.arms[0].behavior;
  const named = (shift) => {
    const guardrail = treatment.guardrails?.find((check) => check.dimension === shift.name && check.slice == null);
    const unit = signals[shift.name]?.opinion ? "where one was given" : "per item shown";
    return { ...shift, name: [shift.name, " ", h("span.small.muted", unit), guardrail && [" · guardrail ", verdictChip(guardrail)]] };
  };
  return shiftTable("Behaviour", treatment.behavior.map(named), gate.data);
}

function figuresCard(gate, treatment) {
  const findings = () => h("ul.findings", treatment.findings.map((one) => finding(gate, one)));
  const allFindings = disclosure([h("b", "Every finding"), " ", h("span.muted.small", whole(treatment.findings.length))], findings);
  allFindings.classList.add("part");
  return card(
    ["Everybody together ", h("span.muted.subtitle", treatment.arm)],
    h("div.columns.roomy", meansChart(gate, treatment), behaviourTable(gate, treatment)),
    gravestFirst(treatment.dimensions).map((one) => treatmentDimension(gate, treatment, one)),
    allFindings,
  );
}

function answerCard(gate, n, treatment, ...more) {
  const heading = [treatment.arm, " ", h("span.muted.subtitle", `against ${gate.data.control}`)];
  return card(heading, recjudge.experimentAnswer(gate, n, treatment), more);
}

function evidence(gate, treatment, { arm, group }) {
  const sides = { before: gate.data.control, now: treatment.arm };
  return [
    diagnosisCards(gate, treatment.diagnosis, sides, arm === treatment.arm ? group : null),
    figuresCard(gate, treatment),
    factsCard(gate, treatment.facts, sides),
  ];
}

function armsCard({ arms }) {
  const names = [...new Set(arms.flatMap((arm) => Object.keys(arm.dimensions)))];
  const signals = [...new Set(arms.flatMap((arm) => Object.keys(arm.behavior)))];
  const statuses = (found) => Object.entries(found?.statuses ?? {}).map(([status, n]) => h("div.small.muted", `${whole(n)} ${words(status)}`));
  const line = (label, cell) => [label, ...arms.map(cell)];
  const rows = [
    line("Requests", (arm) => [whole(arm.requests), arm.errors > 0 && h("div.small.toned.bad", `${whole(arm.errors)} with no list`)]),
    line("Users", (arm) => whole(arm.users)),
    ...names.map((name) => line(name, ({ dimensions }) => [number(dimensions[name]?.mean.value), statuses(dimensions[name])])),
    ...signals.map((name) => line(`${name}, in all`, ({ behavior }) => whole(behavior[name]?.total))),
  ];
  return card("Arms", table(["", ...numeric(...arms.map(({ name }) => name))], rows));
}

gateViews.experiment = (gate, parameters) => {
  const treatments = gravestFirst(gate.data.treatments);
  return [
    problems(gate.data),
    treatments.map((treatment) => answerCard(gate, parameters.n, treatment)),
    treatments.map((treatment) => evidence(gate, treatment, parameters)),
    armsCard(gate.data),
  ];
};

gateSummaries.experiment = (gate, n) => {
  const onward = () => h("p.onward", h("a", { href: href("gate", { n }) }, "All of the diagnosis →"));
  const cards = gravestFirst(gate.data.treatments).map((treatment) => answerCard(gate, n, treatment, onward()));
  return { content: cards, runs: [gate] };
};
