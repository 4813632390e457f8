// One request: the user's state, and the baseline's list beside the candidate's.

const { h, load, card, table, facts, structured, disclosure, picture, number, count, pages } = recjudge;
const { drawToShow, sideOf, drawPicker, viewName, walkFrom, scoreText, statusText, judgmentTone, change, verdictChip } = recjudge;

const RECENT_HISTORY = 5;
const STATE_NOTES = {
  added: "The baseline does not have this request.",
  catalog: "The list is the same, but the catalogue's fields of an item in it have changed.",
  dropped: "Only the baseline has this request.",
  resampled: "The user's state, the query or the time differs from the baseline's. It is another sample, and is not compared.",
};

const moment = (time) => time?.replace("T", " ");

function history(entries) {
  const list = (some) => h("ul.history", some.map((entry) => h("li", entry.title ?? entry.id, entry.category && h("span.muted", ` · ${entry.category}`))));
  const newestFirst = entries.toReversed();
  const older = newestFirst.slice(RECENT_HISTORY);
  return [list(newestFirst.slice(0, RECENT_HISTORY)), older.length > 0 && disclosure(`${older.length} older`, () => list(older))];
}

function userState(request, heading) {
  const { user = {} } = request;
  const known = facts([
    ["User", user.id],
    ["Time", moment(request.time)],
    ["Query", request.query],
    ["Profile", user.profile],
    ["Interests", user.interests?.join(", ")],
    ["Attributes", user.attributes && structured(user.attributes)],
    ["History", user.history && (user.history.length ? history(user.history) : "empty")],
    ["Arm", request.arm],
    ["Tags", request.tags?.join(", ")],
    ["Unavailable", request.unavailable && structured(request.unavailable)],
    ["Truth", request.truth == null ? null : structured(request.truth)],
  ]);
  return card(heading, known.children.length ? known : h("p.muted", "Nothing is known of the user."));
}

const namesAJudgment = () => "side" in recjudge.readAddress(location.hash).parameters;

function scoreButton(judgment, context, labelled) {
  const { name, position, side } = judgment;
  const { parameters } = context;
  const subject = parameters.item ? parameters.item === judgment.item : parameters.position === position?.toString();
  const linked = subject && parameters.side === side.name && parameters.dimension === name;
  const shown = judgment.status === "scored" ? scoreText(judgment.score) + (judgment.fallback ? " (fallback)" : "") : statusText(judgment);
  return h(
    `button.score.${judgmentTone(judgment, judgment.evaluator)}.${name === parameters.dimension ? "chosen" : ""}`,
    {
      "aria-label": `${name}: ${shown}, ${side.label}${position ? `, position ${position}` : ""}`,
      "data-open": linked,
      onclick: () => recjudge.showJudgment(judgment, context, { linked: namesAJudgment() }),
    },
    labelled && `${name} `,
    h("b", shown),
  );
}

function movement(item, position, side, other) {
  if (!other || other.error) return null;
  const otherItems = other.request.items ?? [];
  const there = otherItems.findIndex(({ id }) => id === item.id) + 1;
  if (!there) return h("span.chip.moved", side.name === "now" ? "+ new" : "− dropped");
  const moved = side.name === "now" && side.request.ordered !== false && otherItems[position - 1]?.id !== item.id;
  return moved && h("span.muted.small.moved-from", `was ${there}`);
}

/** The first picture, as a feed shows it. The judgment's panel has the rest, uncropped. */
function cover({ images }, side) {
  if (!images) return null;
  return h("div.cover", picture(side.pictures[images[0]]), images.length > 1 && h("span.chip", `+${images.length - 1}`));
}

function itemRow(item, position, side, other, context) {
  const about = [item.id, item.category, item.author, item.author_type, item.published_at?.slice(0, 10)];
  const signals = Object.entries(side.request.behavior?.[item.id] ?? {}).map(([name, value]) => `${name} ${structured(value)}`);
  const judgments = side.judgments.filter((judgment) => judgment.position === position);
  return h(
    "li",
    h("span.position", side.request.ordered === false ? "•" : position),
    cover(item, side),
    h(
      "div",
      h("div.item-title", h("bdi", item.title ?? item.text?.slice(0, 200) ?? item.id), movement(item, position, side, other)),
      h("div.small.muted", [...about, ...signals].filter(Boolean).join(" · ")),
      h("div.scores", judgments.map((judgment) => scoreButton(judgment, context, true))),
    ),
  );
}

function listCard(side, other, context) {
  const { items = [], generations, ordered } = side.request;
  return card(
    side.heading,
    side.error ? h("p.notice.bad.prose", side.error) : !items.length && !generations && h("p.muted", "The list is empty."),
    ordered === false && h("p.small.muted", "The order in which these were shown is not known."),
    h("ol.items", items.map((item, index) => itemRow(item, index + 1, side, other, context))),
    generations && [h("h3", count(generations.length, "generation")), structured(generations)],
  );
}

/** A dimension's mean on each side; above item scope, the judgment itself and its reason. */
function scoresCard(row, context) {
  const { view, sides } = context;
  const whole = (side, name) => side.judgments.filter((judgment) => judgment.name === name && judgment.position == null);
  const cell = (side, name) => {
    const judgments = whole(side, name);
    const buttons = judgments.map((one) => scoreButton(one, context));
    if (buttons.length && side.draws === 1) return buttons;
    const compared = row.partly_compared?.[name];
    const mean = number(compared ? compared[side.name] : side.dimensions[name]?.score);
    return [mean, buttons.length > 0 && h("div.small.muted", `draw ${side.draw} `, buttons)];
  };
  const remark = (name) => {
    if (!row.partly_compared?.[name]) return h("div.small.muted.clamp", whole(sides.at(-1), name)[0]?.reason);
    const own = sides.map((side) => number(side.dimensions[name].score)).join(" and ");
    return h("div.small.muted", `Without the items whose judgment failed on either side. Each side alone: ${own}.`);
  };
  const changeCell = (name) => {
    const column = view.dimensions.findIndex((one) => one.name === name);
    return change(row.differences?.[column], view.dimensions[column]);
  };
  const paired = sides.length > 1;
  const line = (name) => {
    const cells = [[h("b", name), remark(name)], ...sides.map((side) => cell(side, name))];
    return paired ? [...cells, changeCell(name)] : cells;
  };
  const names = [...new Set(sides.toReversed().flatMap((side) => Object.keys(side.dimensions)))];
  const columns = sides.map((side) => side.heading);
  if (paired) columns.push("Change");
  return names.length > 0 && card("Scores", table(["Dimension", ...columns.map((label) => ({ label, numeric: true }))], names.map(line)));
}

function gateNotice(gate) {
  const text = [...gate.lines, ...gate.notes].join("\n");
  const details = text && disclosure("Details", () => h("pre", text));
  // The report does not hold the recorded result, so these lines are the only account of what differs.
  if (details && gate.name === "snapshot") details.open = true;
  return h(`div.notice.${gate.passed ? "plain" : "bad"}`, verdictChip(gate), " ", gate.summary, details);
}

function heading(id, rows, view, dimension) {
  const { back, place, previous, next } = walkFrom(id, rows, view, dimension);
  const neighbour = (rel, label, address) => address && h("a.button", { rel, href: address }, label);
  const tools = h("div.toolbar", h("span.muted.small", place), neighbour("prev", "Previous", previous), neighbour("next", "Next", next), recjudge.copyLink());
  return [
    h("p.small", h("a", { href: back.address }, `← ${back.name}`), h("span.muted", ` · ${viewName(view)}`)),
    h("div.page-heading", h("h1", id), tools),
  ];
}

/** The labels of this request that the agreement gates of its run list. */
async function labelledIn(id, view) {
  const found = [];
  for (const [n, gate] of Object.entries(recjudge.report.gates)) {
    if (gate.name !== "kappa" || gate.set !== view.set || gate.run !== view.run) continue;
    const data = await load(`gate-${n}`);
    const inCells = (data.cells ?? []).flatMap((cell) => cell.listed);
    const own = [...(data.disagreements ?? []), ...inCells].filter((one) => one.case === id);
    found.push(...own.map((one) => ({ ...one, dimension: data.dimension })));
  }
  return found;
}

pages.request = async (parameters, view) => {
  const rows = await load(`rows-${view.index}`);
  const index = rows.findIndex((row) => row.id === parameters.id);
  if (index < 0) return null;
  const { chunk } = recjudge.report;
  const entry = (await load(`requests-${view.index}-${Math.floor(index / chunk)}`))[index % chunk];
  if (entry.before?.borrows_user) entry.before.request.user = entry.now.request.user;
  const draw = drawToShow(entry, parameters);
  const sides = ["before", "now"].filter((name) => entry[name]).map((name) => sideOf(entry, name, view, draw));
  const row = rows[index];
  const labelled = await labelledIn(row.id, view);
  const context = { view, parameters: { ...parameters, draw: draw > 1 ? draw : null }, sides, labelled };
  const states = row.state === "resampled" ? sides.map((side) => userState(side.request, `User state · ${side.heading}`)) : userState(sides.at(-1).request, "User state");
  return [
    heading(row.id, rows, view, parameters.dimension),
    STATE_NOTES[row.state] && h("p.notice.warn", STATE_NOTES[row.state]),
    entry.gates.map(gateNotice),
    h("div.columns", states, scoresCard(row, context)),
    drawPicker(context),
    h("div.columns.lists", sides.map((side) => listCard(side, sides.find((other) => other !== side), context))),
  ];
};
