// The table of requests: search, filter and sort. Its state lives in the address.

const { h, fill, load, number, whole, count, pages } = recjudge;
const { viewHref, pageHeading, select, change, merit, hasChanges, worstWords, search, matchesCell, faultChips } = recjudge;

const PAGE_ROWS = 50;
const CHANGES = { changed: "With a new list", catalog: "With an edited item", added: "Added", dropped: "Dropped", resampled: "With other user state" };
const collator = new Intl.Collator("en", { numeric: true });

const scoredDimensions = (view) => view.dimensions.filter((dimension) => dimension.scores_requests);
const difference = (row, column) => row.differences?.[column] ?? null;

/** Value to [label, test], for the filters that would match something. */
function filters(rows, view) {
  const gotWorse = (row) => row.differences?.some((value, column) => merit(value, view.dimensions[column]) < 0);
  const distinct = (values) => [...new Set(values)].filter((value) => value != null).sort(collator.compare);
  const all = [
    ["failed", "Failed a gate", (row) => row.failed],
    ["fell", "A score got worse", gotWorse],
    ["broken", "With a new fault in its list", (row) => row.list_faults],
    ["faults", "A judgment failed", (row) => row.faults],
    ["errors", "With no list", (row) => row.error],
    ["unscored", "Not fully scored", (row) => row.unscored || row.error],
    ...Object.entries(CHANGES).map(([state, label]) => [state, label, (row) => row.state === state]),
  ].filter(([, , test]) => rows.some(test));
  for (const arm of distinct(rows.map((row) => row.arm))) all.push([`arm:${arm}`, `Arm: ${arm}`, (row) => row.arm === arm]);
  for (const tag of distinct(rows.flatMap((row) => row.tags))) all.push([`tag:${tag}`, `Tag: ${tag}`, (row) => row.tags?.includes(tag)]);
  return new Map(all.map(([value, ...rest]) => [value, rest]));
}

function sorted(rows, view, { sort, dimension, reverse }) {
  const column = view.dimensions.findIndex(({ name }) => name === dimension);
  const sign = reverse ? -1 : 1;
  if (sort === "id") return rows.toSorted((a, b) => sign * collator.compare(a.id, b.id));
  if (column < 0) return rows.toSorted((a, b) => (b.failed ?? 0) - (a.failed ?? 0));
  const figure = (row) => (sort === "change" ? difference(row, column) : row.scores[column]);
  const key = (row) => sign * merit(figure(row), view.dimensions[column]);
  // A request without the figure goes last in either direction.
  const known = rows.filter((row) => figure(row) != null);
  const unknown = rows.filter((row) => figure(row) == null);
  return [...known.sort((a, b) => key(a) - key(b)), ...unknown];
}

async function matching(rows, view, state, filter) {
  const found = await search(rows, view, state.q);
  return sorted(filter ? found.filter(filter) : found, view, state);
}

function flags(row) {
  return [
    row.error && h("span.chip.bad", "no list"),
    row.failed && h("span.chip.bad", "✕ gate"),
    row.unscored && h("span.chip.warn", `${whole(row.unscored)} unscored`),
    row.partly_compared && h("span.chip.warn", { title: "Scores and changes leave out the items whose judgment failed on either side." }, "partly compared"),
    row.state && row.state !== "changed" && h("span.chip", CHANGES[row.state].toLowerCase()),
  ].map((chip) => chip && [" ", chip]);
}

function requestRow(row, view, state) {
  const about = [row.user, row.query, row.arm, ...(row.tags ?? [])].filter(Boolean).join(" · ");
  const address = viewHref("request", view, { id: row.id, dimension: state.dimension });
  const cell = (dimension) => {
    const column = view.dimensions.indexOf(dimension);
    const shift = h("span.shift", change(difference(row, column), dimension, row));
    const kind = dimension.name === state.dimension ? "td.numeric.chosen" : "td.numeric";
    return h(kind, { "data-name": dimension.name }, number(row.scores[column], dimension.digits), shift);
  };
  const name = h("td", h("a.request", { href: address }, row.id), faultChips(row.list_faults), flags(row), h("div.small.muted", about));
  const preview = row.searched ? matchesCell(row, state.q) : h("td.preview.muted", row.preview);
  return h("tr", name, preview, scoredDimensions(view).map(cell));
}

function headings(rows, view, state, update) {
  const heading = (label, active, sort, dimension) => {
    const descends = Boolean(state.reverse) !== Boolean(dimension?.lower_is_better);
    const order = descends ? "descending" : "ascending";
    const onclick = () => update({ sort, dimension: dimension?.name, reverse: active && !state.reverse ? 1 : null }, label);
    const arrow = active && (descends ? " ↓" : " ↑");
    return h(dimension ? "th.numeric" : "th", { scope: "col", "aria-sort": active && order }, h("button.sort", { onclick, value: label }, label, arrow));
  };
  const by = (dimension) => (state.sort === "change" && hasChanges(dimension) ? "change" : "score");
  const previewHeading = state.q?.trim() ? "What matched" : rows.some((row) => row.preview) && "Top of the list";
  return h(
    "tr",
    heading("Request", state.sort === "id", "id", null),
    h("th", { scope: "col" }, previewHeading),
    scoredDimensions(view).map((dimension) => heading(dimension.name, dimension.name === state.dimension, by(dimension), dimension)),
  );
}

function sortChoices(view) {
  const choices = [[":", "Failed first"], ["id:", "By id"]];
  for (const dimension of scoredDimensions(view)) {
    const { name } = dimension;
    const { end, move } = worstWords(dimension);
    choices.push([`score:${name}`, `${end} ${name}`]);
    if (hasChanges(dimension)) choices.push([`change:${name}`, `Largest ${move} in ${name}`]);
  }
  return choices;
}

function pager(page, last, update) {
  const button = (label, to) => h("button", { value: label, disabled: to < 0 || to > last, onclick: () => update({ page: to || null }, label) }, label);
  return last > 0 && h("div.toolbar.pager", button("Previous", page - 1), `Page ${page + 1} of ${whole(last + 1)}`, button("Next", page + 1));
}

pages.requests = async (parameters, view) => {
  const rows = await load(`rows-${view.index}`);
  const available = filters(rows, view);
  const [results, tally] = [h("div"), h("span.muted.small", { role: "status" })];
  let state = parameters;

  async function draw() {
    const asked = state;
    const found = await matching(rows, view, state, available.get(state.show)?.[1]);
    if (asked !== state) return;
    const last = Math.max(0, Math.ceil(found.length / PAGE_ROWS) - 1);
    const page = Math.min(last, Math.max(0, parseInt(state.page) || 0));
    const body = found.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS).map((row) => requestRow(row, view, state));
    const grid = h("div.scroll", h(view.baseline ? "table.requests.compared" : "table.requests", h("thead", headings(rows, view, state, update)), h("tbody", body)));
    fill(results, found.length ? grid : h("p.muted", "No request matches."), pager(page, last, update));
    fill(tally, found.length < rows.length && `${whole(found.length)} of `, count(rows.length, "request"));
    order.value = `${state.sort ?? ""}:${state.dimension ?? ""}`;
    recjudge.walkThrough(found, view, state);
  }

  /** `pressed` names the button that gets the focus back after the table is drawn again. */
  async function update(changes, pressed) {
    state = { ...state, page: null, ...changes };
    history.replaceState(null, "", viewHref("requests", view, state));
    await draw();
    [...results.querySelectorAll("button")].find((button) => button.value === pressed)?.focus({ preventScroll: true });
    if ("page" in changes) scrollTo(0, 0);
  }

  const field = h("input", {
    type: "search",
    value: state.q,
    placeholder: "Search ids, users, titles, authors",
    "aria-label": "Search",
    oninput: (event) => update({ q: event.target.value }),
    onkeydown: (event) => event.key === "Enter" && results.querySelector("a.request")?.focus(),
  });
  const choices = [["", "All requests"], ...[...available].map(([value, [label]]) => [value, label])];
  const order = select("Sort", sortChoices(view), null, (value) => {
    const [, sort, dimension] = value.match(/^(\w*):(.*)$/s);
    update({ sort, dimension, reverse: null });
  });
  await draw();
  const tools = h("div.toolbar", field, select("Filter", choices, state.show, (show) => update({ show })), order, tally);
  return [pageHeading("Requests", "requests", view), view.excerpt && h("p.notice", view.excerpt), h("section.card", tools, results)];
};

Object.assign(recjudge, { CHANGES });
