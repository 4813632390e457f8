// The table of requests: search, filter and sort. Its state lives in the address.

const { h, fill, load, number, whole, count, pages, viewHref, pageHeading, select, change } = recjudge;

const PAGE_ROWS = 50;
const CHANGES = { changed: "With a new list", added: "Added", dropped: "Dropped", resampled: "With other user state" };
const collator = new Intl.Collator("en", { numeric: true });

const difference = (row, column) => row.differences?.[column] ?? null;

/** Value to [label, test], for the filters that would match something. */
function filters(rows) {
  const distinct = (values) => [...new Set(values)].filter((value) => value != null).sort(collator.compare);
  const all = [
    ["failed", "Failed a gate", (row) => row.failed],
    ["fell", "A score fell", (row) => row.differences?.some((value) => value < 0)],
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
  const key = (row) => (sort === "change" ? difference(row, column) : row.scores[column]);
  // A request without the figure goes last in either direction.
  return rows.toSorted((a, b) => (key(a) == null || key(b) == null ? (key(a) == null) - (key(b) == null) : sign * (key(a) - key(b))));
}

async function matching(rows, view, state, filter) {
  const terms = (state.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const texts = terms.length ? await load(`search-${view.index}`) : [];
  const found = rows.filter((row, index) => (!filter || filter(row)) && terms.every((term) => texts[index].includes(term)));
  return sorted(found, view, state);
}

function flags(row) {
  return [
    row.error && h("span.chip.bad", "no list"),
    row.failed && h("span.chip.bad", "✕ gate"),
    row.unscored && h("span.chip.warn", `${whole(row.unscored)} unscored`),
    row.state && row.state !== "changed" && h("span.chip", CHANGES[row.state].toLowerCase()),
  ].map((chip) => chip && [" ", chip]);
}

function requestRow(row, view, state) {
  const about = [row.user, row.query, row.arm, ...(row.tags ?? [])].filter(Boolean).join(" · ");
  const address = viewHref("request", view, { id: row.id, dimension: state.dimension });
  const cell = ({ name }, column) =>
    h(name === state.dimension ? "td.numeric.chosen" : "td.numeric", { "data-name": name }, number(row.scores[column]), h("span.shift", change(difference(row, column))));
  const name = h("td", h("a.request", { href: address }, row.id), flags(row), h("div.small.muted", about));
  return h("tr", name, h("td.preview.muted", row.preview), view.dimensions.map(cell));
}

function headings(rows, view, state, update) {
  const heading = (label, active, sort, dimension) => {
    const order = active ? (state.reverse ? "descending" : "ascending") : null;
    const onclick = () => update({ sort, dimension, reverse: active && !state.reverse ? 1 : null }, label);
    const arrow = active && (state.reverse ? " ↓" : " ↑");
    return h(dimension ? "th.numeric" : "th", { scope: "col", "aria-sort": order }, h("button.sort", { onclick, value: label }, label, arrow));
  };
  const by = (dimension) => (state.sort === "change" && dimension.difference ? "change" : "score");
  return h(
    "tr",
    heading("Request", state.sort === "id", "id", null),
    h("th", { scope: "col" }, rows.some((row) => row.preview) && "Top of the list"),
    view.dimensions.map((dimension) => heading(dimension.name, dimension.name === state.dimension, by(dimension), dimension.name)),
  );
}

function sortChoices(view) {
  const of = ({ name, difference }) => [[`score:${name}`, `Lowest ${name}`], difference && [`change:${name}`, `Largest fall in ${name}`]];
  return [[":", "Failed first"], ["id:", "By id"], ...view.dimensions.flatMap(of).filter(Boolean)];
}

function pager(total, page, update) {
  const last = Math.max(0, Math.ceil(total / PAGE_ROWS) - 1);
  const button = (label, to) => h("button", { value: label, disabled: to < 0 || to > last, onclick: () => update({ page: to || null }, label) }, label);
  return last > 0 && h("div.toolbar.pager", button("Previous", page - 1), `Page ${page + 1} of ${whole(last + 1)}`, button("Next", page + 1));
}

pages.requests = async (parameters, view) => {
  const rows = await load(`rows-${view.index}`);
  const available = filters(rows);
  const [results, tally] = [h("div"), h("span.muted.small", { role: "status" })];
  let state = parameters;

  async function draw() {
    const asked = state;
    const found = await matching(rows, view, state, available.get(state.show)?.[1]);
    if (asked !== state) return;
    const page = Number(state.page) || 0;
    const body = found.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS).map((row) => requestRow(row, view, state));
    const grid = h("div.scroll", h(view.baseline ? "table.requests.compared" : "table.requests", h("thead", headings(rows, view, state, update)), h("tbody", body)));
    fill(results, found.length ? grid : h("p.muted", "No request matches."), pager(found.length, page, update));
    fill(tally, found.length < rows.length && `${whole(found.length)} of `, count(rows.length, "request"));
    order.value = `${state.sort ?? ""}:${state.dimension ?? ""}`;
    recjudge.listed = { view, ids: found.map((row) => row.id), address: viewHref("requests", view, state) };
  }

  /** `pressed` names the button that gets the focus back after the table is drawn again. */
  async function update(changes, pressed) {
    state = { ...state, page: null, ...changes };
    history.replaceState(null, "", viewHref("requests", view, state));
    await draw();
    [...results.querySelectorAll("button")].find((button) => button.value === pressed)?.focus({ preventScroll: true });
    if ("page" in changes) scrollTo(0, 0);
  }

  const search = h("input", {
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
  const tools = h("div.toolbar", search, select("Filter", choices, state.show, (show) => update({ show })), order, tally);
  return [pageHeading("Requests", "requests", view), h("section.card", tools, results)];
};

Object.assign(recjudge, { CHANGES });
