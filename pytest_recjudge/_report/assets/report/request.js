// One request: the user's state, and the baseline's list beside the candidate's.

const { h, card, table, facts, structured, disclosure, number, pages, openRequest, drawPicker } = recjudge;
const { viewName, walkFrom, change, verdictChip, scoreButton, sharedAttributes, faultChips, listCards } = recjudge;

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
  const shared = sharedAttributes(request);
  const known = facts([
    ["User", user.id],
    ["Time", moment(request.time)],
    ["Query", request.query],
    ["Profile", user.profile],
    ["Interests", user.interests?.join(", ")],
    ["Attributes", user.attributes && structured(user.attributes)],
    ["Of every item", Object.keys(shared).length ? structured(shared) : null],
    ["History", user.history && (user.history.length ? history(user.history) : "empty")],
    ["Arm", request.arm],
    ["Tags", request.tags?.join(", ")],
    ["Unavailable", request.unavailable && structured(request.unavailable)],
    ["Truth", request.truth == null ? null : structured(request.truth)],
  ]);
  return card(heading, known.children.length ? known : h("p.muted", "Nothing is known of the user."));
}

/** A dimension's mean on each side; above item scope, the judgment itself and its reason. */
function scoresCard(context) {
  const { view, sides, row } = context;
  const whole = (side, name) => side.judgments.filter((judgment) => judgment.name === name && judgment.position == null);
  const cell = (side, name) => {
    const judgments = whole(side, name);
    const buttons = judgments.map((one) => scoreButton(one, context));
    if (buttons.length && side.draws === 1) return buttons;
    const compared = row.partly_compared?.[name];
    const mean = number(compared ? compared[side.name] : side.dimensions[name]?.score, view.dimensions.find((one) => one.name === name)?.digits);
    return [mean, buttons.length > 0 && h("div.small.muted", `draw ${side.draw} `, buttons)];
  };
  const remark = (name) => {
    if (!row.partly_compared?.[name]) return h("div.small.muted.clamp", whole(sides.at(-1), name)[0]?.reason);
    const own = sides.map((side) => number(side.dimensions[name].score)).join(" and ");
    return h("div.small.muted", `Without the items whose judgment failed on either side. Each side alone: ${own}.`);
  };
  const changeCell = (name) => {
    const column = view.dimensions.findIndex((one) => one.name === name);
    return change(row.differences?.[column], view.dimensions[column], row);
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

function heading({ row, rows, view, parameters }) {
  const { back, place, previous, next } = walkFrom(row.id, rows, view, parameters.dimension);
  const neighbour = (rel, label, address) => address && h("a.button", { rel, href: address }, label);
  const tools = h("div.toolbar", h("span.muted.small", place), neighbour("prev", "Previous", previous), neighbour("next", "Next", next), recjudge.copyLink());
  return [
    h("p.small", h("a", { href: back.address }, `← ${back.name}`), h("span.muted", ` · ${viewName(view)}`)),
    h("div.page-heading", h("h1", row.id, faultChips(row.list_faults)), tools),
  ];
}

pages.request = async (parameters, view) => {
  const context = await openRequest(view, parameters);
  if (!context) return null;
  const { row, sides } = context;
  const states = row.state === "resampled" ? sides.map((side) => userState(side.request, `User state · ${side.heading}`)) : userState(sides.at(-1).request, "User state");
  return [
    heading(context),
    STATE_NOTES[row.state] && h("p.notice.warn", STATE_NOTES[row.state]),
    context.gates.map(gateNotice),
    h("div.columns", states, scoresCard(context)),
    drawPicker(context),
    listCards(context),
  ];
};
