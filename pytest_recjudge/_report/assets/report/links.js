// Addresses within the report, and the small parts that several of its pages show.
// An address names its set, run and request, so that it can be shared and still holds in a later report.

const { h, number, words } = recjudge;

function href(page, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));
  return `#/${page}${query.size ? "?" : ""}${query}`;
}

/** The page and the parameters that an address names. */
function readAddress(address) {
  const [, path, query] = address.match(/^#?\/?([^?]*)\??(.*)$/);
  return { page: path || "overview", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Keep a page's state in its address, where Back and a copied link find it. */
function amendAddress(changes) {
  const { page, parameters } = readAddress(location.hash);
  history.replaceState(null, "", href(page, { ...parameters, ...changes }));
}

/** A view is one run, with the baseline that it is compared with, if any. */
const viewHref = (page, view, parameters) =>
  href(page, { set: view.set, run: view.run, baseline: view.baseline, ...parameters });

/** The view that best fits { set, run, baseline }; what is left out matches any. */
function findView({ set, run, baseline }) {
  const ofSet = recjudge.report.views.filter((view) => !set || view.set === set);
  const ofRun = ofSet.filter((view) => !run || view.run === run);
  return ofRun.find((view) => view.baseline === baseline) ?? ofRun[0] ?? ofSet.find((view) => view.baseline === run);
}

function requestHref(gate, id, parameters) {
  const view = findView(gate);
  return view ? viewHref("request", view, { id, ...parameters }) : null;
}

const requestLink = (gate, id, parameters) => h("a", { href: requestHref(gate, id, parameters) }, id);

/** A version and today's run can have the same name, so each says which it is. */
const sideNames = ({ baseline, run }) => ({ before: `Old: ${baseline}`, now: baseline ? `New: ${run}` : run });

function viewName({ set, baseline, run }) {
  if (baseline) return `${set} · old ${baseline} → new ${run}`;
  return run ? `${set} · ${run}` : set;
}

function select(label, choices, chosen, onchange) {
  const options = choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, options);
}

function pageHeading(title, page, view) {
  const { views } = recjudge.report;
  const choices = views.map((one) => [viewHref(page, one), viewName(one)]);
  const picker = select("Set and run", choices, viewHref(page, view), (address) => (location.hash = address));
  return h("div.page-heading", h("h1", title), views.length > 1 ? picker : h("span.muted", viewName(view)));
}

const scoreText = (score, digits) => (Number.isInteger(score) ? String(score) : number(score, digits));
const statusText = ({ status, cause }) => words(status) + (cause ? `: ${words(cause)}` : "");

const CLEAN_VERDICTS = new Set(["passed", "held", "met"]);

/** For a gate, or a part of one that has only a verdict. */
function verdictTone({ verdict, passed, expected }) {
  if (passed === false) return expected ? "warn" : "bad";
  if (verdict === "inconclusive") return "warn";
  return passed || CLEAN_VERDICTS.has(verdict) ? "good" : "bad";
}

const toneChip = (tone, text) => h(`span.chip.${tone}`, { good: "✓ ", warn: "! ", bad: "✕ " }[tone], text);
const verdictChip = (outcome) => toneChip(verdictTone(outcome), words(outcome.verdict) + (outcome.expected ? ", as expected" : ""));

Object.assign(recjudge, { pages: {}, gateViews: {}, gateSummaries: {} });
Object.assign(recjudge, { href, readAddress, amendAddress, viewHref, findView, requestHref, requestLink });
Object.assign(recjudge, { sideNames, viewName, select, pageHeading });
Object.assign(recjudge, { scoreText, statusText, verdictTone, toneChip, verdictChip });
