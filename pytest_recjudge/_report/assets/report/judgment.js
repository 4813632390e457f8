// One judgment, in a panel over its request: reason, status, evidence, features, prompt and evaluator.

const { h, fill, facts, itemList, structured, disclosure, picture, words } = recjudge;
const { viewHref, scoreText, statusText, judgmentTone, scaleText } = recjudge;

const DECIDED_BY = { rule: "a rule", model: "the model", embedded: "a local model" };

/** The value of an evidence path such as item.title, items.category or user.attributes.city. */
function evidenceAt(path, { request }, position) {
  const [, owner, field, key] = path.match(/^(\w+)(?:\.(\w+))?(?:\.(.+))?$/s);
  const of = (record) => (key ? record?.[field]?.[key] : record?.[field]);
  if (owner === "item") return of(request.items?.[position - 1]);
  if (owner === "items") return (request.items ?? []).map(of);
  return owner === "user" ? of(request.user) : request[owner];
}

const picturesOf = (references, side) => references?.map((reference) => picture(side.pictures[reference]));

function evidence({ name, evaluator, side, position, cut }) {
  const { withheld = {} } = side.dimensions[name];
  const found = evaluator.paths.map((path) => [path, withheld[path] ? null : evidenceAt(path, side, position)]);
  const isColumn = ([path, values]) => path.startsWith("items.") && values?.some((value) => value != null);
  const column = ([path, values]) => {
    const field = path.slice("items.".length);
    return [field, field === "images" ? values.map((references) => picturesOf(references, side)) : values];
  };
  const columns = found.filter(isColumn).map(column);
  const shown = (path, value) => {
    if (value == null || path.startsWith("items.")) return h("span.muted", words(withheld[path] ?? "absent"));
    if (path === "item.images") return value.map((reference) => side.pictures[reference].name).join(", ");
    const long = Array.isArray(value) && JSON.stringify(value).length > 400;
    return long ? disclosure(`${value.length} entries`, () => structured(value)) : structured(value);
  };
  return [
    h("h3", "Evidence"),
    facts(found.filter((entry) => !isColumn(entry)).map(([path, value]) => [path, shown(path, value)])),
    columns.length > 0 && itemList(columns),
    cut && h("p.notice.warn", `The judge saw only part of ${cut.join(", ")}, by the rubric's limits.`),
  ];
}

function prompt({ prompt, evaluator, side, source }) {
  if (prompt) {
    const packed = evaluator.judge.pack > 1 && h("p.small.muted", "This is its prompt alone. The judge grades several items in a call.");
    return [h("h3", "Prompt"), packed, h("pre.prompt", evaluator.instructions + prompt)];
  }
  if (side.in_full || source !== "model" || !evaluator.instructions) return null;
  const command = h("code", `recjudge report --case ${side.request.id}`);
  return [h("h3", "Prompt"), h("p.muted", "Left out, to keep a large report small. ", command, ", given this run's JSON report or version, writes one that has it.")];
}

function evaluatorFacts({ evaluator, source, fallback, input, key }) {
  const judge = source === "rule" ? null : evaluator.judge;
  return facts([
    ["Decided by", fallback ? `the fallback judge ${fallback}` : DECIDED_BY[source]],
    ["Judge", judge && `${judge.name} (${judge.backend})`],
    ["Model", judge?.model],
    ["Parameters", judge && Object.keys(judge.params).length ? structured(judge.params) : null],
    ["Evaluator", h("code", evaluator.fingerprint)],
    ["Input", input && h("code", input)],
    ["Cache key", key && h("code", key)],
  ]);
}

function outcome(judgment) {
  const { evaluator, score, status } = judgment;
  const meaning = evaluator.levels.find(([level]) => level === score)?.[1];
  const headline = status === "scored" ? scoreText(score) : "No score";
  const about = status === "scored" ? scaleText(evaluator) : statusText(judgment);
  return h(
    `div.notice.outcome.${judgmentTone(judgment, evaluator)}`,
    h("div", h("strong.toned", headline), h("span.muted", ` · ${about}`)),
    meaning,
    judgment.fallback && h("div", "A fallback judge gave this score. It is on another scale, and enters no mean."),
  );
}

/** What raters said of the same thing. */
function labelsLine({ name, item, score, side }, labelled) {
  const found = labelled.find((one) => one.dimension === name && (one.item ?? null) === item);
  if (!found || side.name !== "now") return null;
  const labels = Object.entries(found.labels).map(([rater, label]) => `${label} by ${rater}`);
  const agreed = Object.values(found.labels).every((label) => label === score);
  return h(`p.notice.labels.${agreed ? "plain" : "warn"}`, h("strong", "Labelled "), labels.join(", "));
}

/** The embedded judge's measure is stored as a similarity, even where it is a distance. */
function namedDetail({ detail, evaluator, source }) {
  if (source !== "embedded" || detail?.similarity == null) return detail;
  const { similarity, ...rest } = detail;
  return { [evaluator.measure]: similarity, ...rest };
}

/** The same dimension's judgment of the same item on the other side. */
function counterpart(judgment, sides) {
  const other = sides.find((side) => side !== judgment.side);
  const match = other?.judgments.find(({ name, item }) => name === judgment.name && item === judgment.item);
  if (!match) return null;
  const score = match.status === "scored" ? scoreText(match.score) : statusText(match);
  const differs = match.evaluator !== judgment.evaluator && h("span.muted", " (another evaluator)");
  return [h("h3", `In ${other.name === "now" ? "the new" : "the old"} run, ${other.label}: ${score}`, differs), h("p.prose", match.reason)];
}

function copyLink() {
  const copy = async ({ target }) => {
    // A page served over plain HTTP has no clipboard, and a browser may refuse one.
    const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
    fill(target, copied ? "Copied" : "Copy it from the address bar");
  };
  return h("button", { onclick: copy }, "Copy link");
}

function panelBody(judgment, { parameters, sides, labelled }, dismiss) {
  const { name, position, side, evaluator } = judgment;
  const item = position && side.request.items?.[position - 1];
  const section = (title, value) => value && Object.keys(value).length > 0 && [h("h3", title), structured(value)];
  return h(
    "div",
    h("div.page-heading", h("h2", name), h("div.toolbar", copyLink(), h("button", { autofocus: true, onclick: dismiss }, "Close"))),
    h("p.muted.small", [side.heading, parameters.id, position ? `position ${position}` : `${evaluator.scope} scope`].join(" · ")),
    item && h("p", h("b", item.title ?? item.id)),
    item?.images && h("div.pictures", picturesOf(item.images, side)),
    h("p.muted", evaluator.question),
    outcome(judgment),
    labelsLine(judgment, labelled),
    h("h3", "Reason"),
    judgment.reason ? h("p.prose.reason", judgment.reason) : h("p.muted", "None was given."),
    judgment.reply != null && [h("h3", "The judge's reply"), h("pre", judgment.reply)],
    counterpart(judgment, sides),
    section("Features", judgment.features),
    section("Detail", namedDetail(judgment)),
    section("Steps", judgment.steps && Object.values(judgment.steps)),
    evaluator.paths.length > 0 && evidence(judgment),
    prompt(judgment),
    h("h3", "Evaluator"),
    evaluatorFacts(judgment),
  );
}

/** The open panel, and the address of the request under it. */
let open = null;

/** True where going to `address` takes no more than closing the panel, so that the page keeps its place. */
function closePanelOver(address) {
  if (!open) return false;
  const { panel, under } = open;
  open = null;
  panel.close();
  panel.remove();
  return address === under;
}

/** A panel that was opened from its request is a step in the history, so that Back closes it. */
function showJudgment(judgment, context, { linked }) {
  const { view, parameters } = context;
  const { name, side, position } = judgment;
  const request = { id: parameters.id, dimension: parameters.dimension, draw: parameters.draw };
  const under = linked ? viewHref("request", view, request) : location.hash;
  if (!linked) {
    const address = viewHref("request", view, { ...request, dimension: name, side: side.name, position });
    history.pushState({ overRequest: true }, "", address);
  }

  function dismiss(event) {
    event.preventDefault();
    if (history.state?.overRequest) return history.back();
    history.replaceState(null, "", under);
    closePanelOver(under);
  }

  const onclick = (event) => event.target === panel && dismiss(event);
  const panel = h("dialog.judgment", { "aria-label": `${name} judgment`, onclick, oncancel: dismiss }, panelBody(judgment, context, dismiss));
  open = { panel, under };
  document.getElementById("stage").append(panel);
  panel.showModal();
}

Object.assign(recjudge, { showJudgment, closePanelOver, copyLink });
