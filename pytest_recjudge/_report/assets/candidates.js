// The page of `recjudge compare` with several candidates.

const { h, fill, table, scale } = recjudge;

const data = await recjudge.load("candidates");
const numeric = (label) => ({ label, numeric: true });
const marked = (mark, name) => [h("span.mark", mark), name];

function rankingTable() {
  const [[name, level, change, users, ...words], ...rows] = data.table;
  const cells = (row, place) => {
    const mark = place === rows.length - 1 ? "B" : place + 1;
    return [marked(mark, row[0]), ...row.slice(1, 4), h(`span.chip.${data.tones[place]}`, row[4]), row[5]];
  };
  return table([name, numeric(level), change, numeric(users), ...words], rows.map(cells));
}

function scatter({ xAxis, yAxis, points }) {
  const x = scale(points.map((point) => point.x));
  const y = scale(points.map((point) => point.y));
  const left = (value) => `${x.at(value)}%`;
  const top = (value) => `${100 - y.at(value)}%`;
  const xTick = (tick) => [
    h("line.grid", { x1: left(tick), x2: left(tick), y2: "100%" }),
    h("text", { x: left(tick), y: "100%", dy: 24 }, x.label(tick)),
  ];
  const yTick = (tick) => [
    h("line.grid", { x2: "100%", y1: top(tick), y2: top(tick) }),
    h("text.y", { x: -14, y: top(tick) }, y.label(tick)),
  ];
  const dot = (point) =>
    h(
      `g.${point.tone}.${point.unbeaten ? "unbeaten" : ""}`,
      h("title", point.name),
      h("circle", { cx: left(point.x), cy: top(point.y), r: 10 }),
      h("text", { x: left(point.x), y: top(point.y) }, point.mark),
    );
  // Where marks overlap, the better one lies on top.
  const dots = points.map(dot).reverse();
  const plot = h("svg", { role: "img", "aria-label": `${yAxis} by ${xAxis}` }, x.ticks.map(xTick), y.ticks.map(yTick), dots);
  return h("figure.scatter", h("small", yAxis), plot, h("small", xAxis));
}

function plotTable({ xAxis, yAxis, points }) {
  const cells = (point) => [
    [marked(point.mark, point.name), " ", point.unbeaten && h("span.chip", "unbeaten")],
    ...point.figures,
    point.change,
  ];
  return table(["candidate", numeric(yAxis), numeric(xAxis), "its change"], points.map(cells));
}

function userList(list, side) {
  const { about, items } = list ?? { about: "no list", items: [] };
  const entry = ([title, isHit, isNew]) => h(`li.toned.${isHit ? "good" : ""}.${isNew ? "new" : ""}`, isHit && "✓ ", title);
  return h("div", h("h3", data.sides[side]), h("div.small.muted", about), h("ol", items.map(entry)));
}

/** A section whose menu chooses which of `options` its <div> shows. With none, it stays hidden. */
function offer(id, options, label, draw) {
  if (!options.length) return;
  const section = document.getElementById(id);
  const menu = fill(section.querySelector("select"), options.map((option) => h("option", label(option))));
  const show = () => fill(section.querySelector("div"), draw(options[menu.selectedIndex]));
  menu.addEventListener("change", show);
  show();
  section.hidden = false;
}

fill(document.getElementById("ranking"), rankingTable());
fill(document.querySelector("#user label span"), data.chosen);
offer("plot", data.plots, (plot) => plot.xAxis, (plot) => [scatter(plot), plotTable(plot)]);
offer("user", data.users, (user) => user.id, (user) => user.lists.map(userList));
