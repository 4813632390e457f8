// The gates that compare: a run with its baseline, and treatments with their control.

const { h, card, table, facts, disclosure, number, signed, percent, whole, count, words, gateViews } = recjudge;
const { intervalChart, distributionChart, viewHref, findView, requestLink, verdictChip, verdictTone, change } = recjudge;

const MEASURES = { mean: "Mean score", zeros: "Share of lowest scores", kappa: "Kappa with labels", distance: "Distance from labels" };
const WORST_SHOWN = 6;
const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));
const confidence = (data) => `${percent(1 - data.alpha)} intervals`;
const joined = (nodes) => nodes.map((node, index) => [index > 0 && ", ", node]);

/** Tags that are only watched are left out until they regress. */
function checksChart(checks, data) {
  const rows = checks
    .filter((check) => check.required || check.verdict === "regressed")
    .map((check) => ({
      ...check.difference,
      label: MEASURES[check.measure] + (check.slice == null ? "" : ` in ${check.slice}`),
      note: `${number(check.before)} → ${number(check.after)} · ${check.verdict}`,
      tone: check.verdict === "held" ? "" : verdictTone(check),
    }));
  return rows.length > 0 && intervalChart(rows, { format: signed, axis: confidence(data) });
}

function evaluatorChange(gate, { dimension, evaluator, lists_part, judge_part }, data) {
  const parts = [[lists_part, "Due to the lists"], [judge_part, "Due to the judge"]].filter(([part]) => part);
  const row = (one) => [
    [requestLink(gate, one.case, { dimension, position: one.position, side: "before" }), " ", h("span.muted", one.item)],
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
  const lists = changed.some((what) => what !== "lists") ? { ...gate, baseline: gate.data.rejudged } : gate;
  const row = (fall) => [requestLink(lists, fall.case, { dimension }), number(fall.before), number(fall.after), change(fall.after - fall.before)];
  const view = findView(lists);
  const falls = worst.length > 0 && [
    table(["Fell most", ...numeric(gate.baseline, gate.run, "Change")], worst.slice(0, WORST_SHOWN).map(row)),
    view && h("p.onward", h("a", { href: viewHref("requests", view, { sort: "change", dimension }) }, "All requests, by their fall →")),
  ];
  return card(
    [dimension, " ", verdictChip(one), " ", h("span.muted.subtitle", count(one.pairs, "pair"), changed.length > 0 && ` · changed: ${changed.join(", ")}`)],
    h("div.columns.roomy", h("div", checksChart(one.checks, gate.data)), falls && h("div", falls)),
    one.evaluator && evaluatorChange(gate, one, gate.data),
  );
}

const gravestFirst = (parts) => ["bad", "warn", "good"].flatMap((tone) => parts.filter((part) => verdictTone(part) === tone));
const problems = (data) => data.problems.map((problem) => h("p.notice.bad", problem));

gateViews.no_regression = (gate) => [
  problems(gate.data),
  gate.data.must_pass.map(({ case: id, dimension, before, after }) =>
    h("p.notice.bad", "Must-pass ", requestLink(gate, id, { dimension }), `: ${dimension} fell from ${number(before)} to ${number(after)}.`),
  ),
  gravestFirst(gate.data.dimensions).map((one) => dimensionChange(gate, one)),
];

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
      h("div", h("h3", "Checks"), checksChart(one.checks, data), armDistributions(arms, one.dimension)),
      shiftTable("Features of the lists", one.features, data),
      shiftChart("By position", one.by_position, data),
      shiftChart("By tag", one.by_tag, data),
    ),
    lowest.length > 0 && h("p.small", "Lowest requests: ", joined(lowest)),
  ];
  const about = [one.kind, `${one.scope} scope`, one.spread && `${one.spread} change`].filter(Boolean).join(" · ");
  const section = disclosure([h("b", one.dimension), " ", verdictChip(one), " ", h("span.muted.small", about)], details);
  section.open = verdictTone(one) === "bad";
  section.classList.add("part");
  return section;
}

function treatmentCard(gate, treatment) {
  const means = treatment.dimensions.map((one) => {
    const check = one.checks.find(({ measure, slice }) => measure === "mean" && slice == null);
    const note = `${one.kind} · ${number(check?.before)} → ${number(check?.after)} · ${one.verdict}`;
    return { ...check?.difference, label: one.dimension, note, tone: one.verdict === "held" ? "" : verdictTone(one) };
  });
  const answer = (question, verdict) => verdict !== "none" && h("span", `${question} `, verdictChip({ verdict }));
  return card(
    [treatment.arm, " ", h("span.muted.subtitle", `against ${gate.data.control}`)],
    h("div.toolbar", answer("Its goal:", treatment.goal), answer("The basic experience:", treatment.basic)),
    h(
      "div.columns.roomy",
      h("ul.findings", treatment.findings.map((one) => finding(gate, one))),
      h("div", intervalChart(means, { format: signed, axis: confidence(gate.data) }), shiftTable("Behaviour, per item shown", treatment.behavior, gate.data)),
    ),
    gravestFirst(treatment.dimensions).map((one) => treatmentDimension(gate, treatment, one)),
  );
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

gateViews.experiment = (gate) => [
  problems(gate.data),
  gravestFirst(gate.data.treatments).map((treatment) => treatmentCard(gate, treatment)),
  armsCard(gate.data),
];
