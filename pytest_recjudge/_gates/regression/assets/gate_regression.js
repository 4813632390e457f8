// `assert_no_regression`: a run against its baseline. A gate that stored no table is shown by its lines.

const { h, card, table, disclosure, count, whole, gateViews, gateSummaries, checkRows, openRequest, listCards } = recjudge;
const { href, findView, requestLink, worstRequestsHref, sideNames, scoreText, verdictChip } = recjudge;

const SHOWN = 5;
const MOVED = 8;

const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));
const everyCheck = ({ dimensions, lists }) => [...dimensions.flatMap((one) => one.checks), ...lists];
const fallenOn = (gate, subject) => gate.data.fallen.find((one) => one.subject === subject);
const fallenHref = (gate, subject) => href("gate", { n: gate.n, check: subject });
const asRecorded = (gate) => ({ ...gate, baseline: gate.recorded });
// The catalogue's edits show only against the lists as they were recorded.
const sidesOf = (gate, check) => (check.kind === "catalog" ? asRecorded(gate) : gate);
const linkTo = (gate, id, parameters) => (gate.ids.has(id) ? requestLink(gate, id, parameters) : id);

function checksCard(gate) {
  const { data } = gate;
  const view = findView(gate);
  const linkOf = (check) => {
    if (fallenOn(gate, check.text.subject)) return fallenHref(gate, check.text.subject);
    const dimension = view?.dimensions.find(({ name }) => name === check.name);
    return dimension && worstRequestsHref(view, dimension);
  };
  const all = everyCheck(data);
  const legend = `${data.change_heading} in bold. The shaded side is harm past the margin.`;
  return all.length > 0 && card(
    ["What changed ", h("span.muted.subtitle", recjudge.viewName(asRecorded(gate)))],
    h("p.small.muted", data.changed),
    data.table.length > 0 && [checkRows(data.table, linkOf), h("p.small.muted", legend)],
    disclosure(`All ${count(all.length, "check")}`, () => checkRows(all, linkOf)),
  );
}

function requestsTable(gate, check, rows) {
  const { dimension } = fallenOn(gate, check.text.subject);
  const names = sideNames(gate);
  // A request's part in a style, such as sameness, is no figure that a reader could find in its list.
  const columns = check.role === "style" ? 1 : 3;
  const row = ([id, ...figures]) => [linkTo(sidesOf(gate, check), id, { dimension }), ...figures].slice(0, columns);
  return table(["Worst first", ...numeric(names.before, names.now)].slice(0, columns), rows.map(row));
}

function harmCard(gate, check) {
  const { subject, sentence, verdict } = check.text;
  const { text, requests } = fallenOn(gate, subject);
  const onward = h("a", { href: fallenHref(gate, subject) }, `List all ${whole(requests.length)} →`);
  return card(
    [sentence, " ", h(`span.chip.${check.tone}`, verdict)],
    h("p.muted", text),
    requestsTable(gate, check, requests.slice(0, SHOWN)),
    requests.length > SHOWN && h("p.onward", onward),
  );
}

async function worstLists(gate, check) {
  const { dimension, requests } = fallenOn(gate, check.text.subject);
  const [id] = requests[0];
  const view = findView(sidesOf(gate, check));
  const context = view && (await openRequest(view, { id, dimension }));
  return context && [h("h2.example", "The worst of them: ", requestLink(sidesOf(gate, check), id, { dimension })), listCards(context)];
}

function otherFailures({ data, linked = (line) => line }) {
  const { other_failures: failures, unscored } = data;
  return [
    failures.length > 0 && card("Other failures", failures.map(({ text, tone }) => h(`p.notice.${tone}`, linked(text)))),
    unscored.length > 0 && card("What has no score", h("pre", unscored.map((line) => [linked(line), "\n"]))),
  ];
}

const evaluatorHeading = ({ dimension, evaluator }) => [`The evaluator of ${dimension} changed `, verdictChip(evaluator)];
// The indented lines are examples, which the page has as a table.
const evaluatorSentences = (change) => change.evaluator_lines.filter((line) => !line.startsWith(" ")).map((line) => h("p", line));

function evaluatorCard(gate, change) {
  const { dimension, evaluator } = change;
  const row = (one) => [
    [linkTo(asRecorded(gate), one.case, { dimension, position: one.position, item: one.item, side: "before" }), " ", h("span.muted", one.item)],
    ...[one.before, one.after, one.label].map((score) => (score == null ? "" : scoreText(score))),
    one.mark ?? "unreviewed",
  ];
  return card(
    evaluatorHeading(change),
    evaluatorSentences(change),
    evaluator.worst.length > 0 && table(["Request", ...numeric("Old judge", "New judge", "Label"), "Mark"], evaluator.worst.slice(0, MOVED).map(row)),
  );
}

gateViews.no_regression = async (gate) => {
  const { data } = gate;
  if (!data.table) return null;
  // A broken list explains its scores, so it comes first.
  const rank = (check) => (check.tone !== "bad") * 2 + (check.kind !== "lists" || check.role === "style");
  const [gravest, ...others] = data.table.filter((check) => fallenOn(gate, check.text.subject)).toSorted((a, b) => rank(a) - rank(b));
  return [
    otherFailures(gate),
    data.dimensions.filter((one) => one.evaluator).map((one) => evaluatorCard(gate, one)),
    h("div.columns", checksCard(gate), gravest && harmCard(gate, gravest)),
    gravest && (await worstLists(gate, gravest)),
    recjudge.diagnosis.diagnosisCards(gate, data.diagnosis, sideNames(gate)),
    h("div.columns", others.map((check) => harmCard(gate, check))),
  ];
};

recjudge.fallenPage = (gate, subject) => {
  const fallen = gate.data.fallen && fallenOn(gate, subject);
  if (!fallen) return null;
  const check = everyCheck(gate.data).find((one) => one.text.subject === subject);
  const someLeftOut = fallen.requests.some(([id]) => !gate.ids.has(id));
  return [
    h("p.small", h("a", { href: href("gate", { n: gate.n }) }, "← The gate")),
    h("div.page-heading", h("h1", check.text.sentence, " ", h(`span.chip.${check.tone}`, check.text.verdict))),
    card(null, h("p.muted", fallen.text, someLeftOut && " Only the linked ones can be opened in a report of this size."), requestsTable(gate, check, fallen.requests)),
  ];
};

gateSummaries.no_regression = (gate, n) => {
  if (!gate.data.table) return { runs: [] };
  const changed = gate.data.dimensions.filter((one) => one.evaluator);
  const evaluators = changed.map((one) => card(evaluatorHeading(one), evaluatorSentences(one)));
  return { content: [otherFailures(gate), evaluators, checksCard({ ...gate, n })], runs: [gate, asRecorded(gate)] };
};
