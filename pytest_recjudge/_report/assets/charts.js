// Charts. Places are percentages, so they fit any width while their text keeps its size.

const { h, number, percent, whole, table, disclosure } = recjudge;

const MARKERS = ["●", "■", "▲", "◆", "▼", "✚"];
const MOST_X_LABELS = 10;

/** A linear scale over round numbers that covers `values`. */
function scale(values) {
  const known = values.filter((value) => value != null);
  let [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  if (high - low < 1e-9) [low, high] = [low - 0.5, high + 0.5];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 4 >= high - low - 1e-12);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step),
    label: (value) => number(value, Math.max(0, -Math.floor(Math.log10(step) + 1e-9))),
    at: (value) => (100 * (value / step - first)) / (last - first),
  };
}

const bounded = (point) => point.low != null && point.high != null;
const valueText = (point, format) => point?.text ?? format(point?.value);
const range = (point, format) => point.range ?? (bounded(point) ? `${format(point.low)} to ${format(point.high)}` : "no interval");

function intervalMark(row, x, reference) {
  const at = (value) => `${x.at(value)}%`;
  return h(
    "svg",
    { "aria-hidden": "true" },
    x.ticks.map((tick) => h("line.grid", { x1: at(tick), x2: at(tick), y2: "100%" })),
    reference != null && h("line.reference", { x1: at(reference), x2: at(reference), y2: "100%" }),
    bounded(row) && h("line.interval", { x1: at(row.low), x2: at(row.high), y1: "50%", y2: "50%" }),
    row.value != null && h("circle", { cx: at(row.value), cy: "50%", r: 4.5 }),
  );
}

/**
 * One estimate a row: { label, value, low, high, href, tone, note }. Any figure may be null. `text` and `range` are
 * the words for the value and the interval, where `format` is not to make them.
 * `reference` draws a line, at 0 unless it is given or null. The axis also covers `include`.
 */
function intervalChart(rows, { reference = 0, include = [], format = number, axis = "" } = {}) {
  const x = scale([reference, ...include, ...rows.flatMap((row) => [row.value, row.low, row.high])]);
  const ticks = x.ticks.map((tick) => h("text", { x: `${x.at(tick)}%`, y: 14 }, x.label(tick)));
  const lines = rows.map((row) =>
    h(
      `div.interval-row.${row.tone ?? ""}`,
      h("div.name", row.href ? h("a", { href: row.href }, row.label) : row.label, row.note && h("small", row.note)),
      intervalMark(row, x, reference),
      h("div.figure", h("strong.toned", valueText(row, format)), row.value != null && h("small", range(row, format))),
    ),
  );
  return h("figure.intervals", lines, h("div.interval-row.axis", h("small", axis), h("svg", ticks), h("div")));
}

function seriesMarks(series, index, place, height) {
  const marks = series.points.map((point, step) => {
    if (point?.value == null) return null;
    const [x, before] = [place(step, index), series.points[step - 1]];
    const joined = before?.value != null && !point.gap;
    return [
      joined && h("line.path", { x1: place(step - 1, index), y1: height(before.value), x2: x, y2: height(point.value) }),
      bounded(point) && h("line.whisker", { x1: x, x2: x, y1: height(point.low), y2: height(point.high) }),
      h("text.marker", { x, y: height(point.value) }, MARKERS[index % MARKERS.length]),
    ];
  });
  return h(`g.series-${index % MARKERS.length}`, marks);
}

/**
 * Series over shared steps. `steps` are the labels along the bottom; a series is { name, points }, with one
 * { value, low, high } or null for each step. A point with `gap` is not joined to the one before it.
 * The interval of a few users can reach past what the figure can be, so the plot stops at `limits`, where given.
 */
function lineChart(steps, series, { axis = "", include = [], limits = [], format = number } = {}) {
  const points = series.flatMap((one) => one.points).filter(Boolean);
  const [least, most] = [limits[0] ?? -Infinity, limits[1] ?? Infinity];
  const limited = (value) => Math.max(least, Math.min(most, value));
  const reach = points.flatMap((point) => [point.value, point.low, point.high]).filter((value) => value != null);
  const y = scale([...include, ...reach.map(limited)]);
  const height = (value) => `${100 - y.at(limited(value))}%`;
  const middle = (step) => (100 * (step + 0.5)) / steps.length;
  // Series stand a little apart, so that their intervals do not hide each other.
  const place = (step, index) => `${middle(step) + (index - (series.length - 1) / 2) * Math.min(1.4, 16 / steps.length)}%`;
  const longest = Math.max(...steps.map((label) => String(label).length));
  const every = Math.ceil(steps.length / Math.max(2, Math.min(MOST_X_LABELS, Math.floor(40 / longest))));
  const plot = h(
    "svg",
    { role: "img", "aria-label": `${series.map((one) => one.name).join(", ")} by ${axis || "step"}` },
    y.ticks.map((tick) => {
      const top = `${100 - y.at(tick)}%`;
      return [h("line.grid", { x2: "100%", y1: top, y2: top }), h("text.y", { x: -8, y: top }, y.label(tick))];
    }),
    steps.map((label, step) => step % every === 0 && h("text", { x: `${middle(step)}%`, y: "100%", dy: 18 }, label)),
    series.map((one, index) => seriesMarks(one, index, place, height)),
  );
  const cell = (point) => [valueText(point, format), point && bounded(point) && h("span.muted", ` (${range(point, format)})`)];
  const figures = () =>
    table(
      [axis, ...series.map((one) => ({ label: one.name, numeric: true }))],
      steps.map((label, step) => [label, ...series.map((one) => cell(one.points[step]))]),
    );
  const key = (one, index) =>
    h("span", h(`b.series-${index % MARKERS.length}`, MARKERS[index % MARKERS.length]), " ", one.name);
  return h("figure.lines", plot, h("figcaption", series.map(key), h("span.muted", axis)), disclosure("Figures", figures));
}

/** Shares of each bin, for one or more groups: { name, counts }, with a count for each of `bins`. */
function distributionChart(bins, groups) {
  const totals = groups.map((group) => group.counts.reduce((sum, n) => sum + n, 0));
  const bar = (group, index, bin) => {
    const share = totals[index] ? group.counts[bin] / totals[index] : null;
    return h(
      `div.bar.series-${index % MARKERS.length}`,
      groups.length > 1 && h("small.series-name", group.name),
      h("span.track", h("span", { style: `width: ${100 * (share ?? 0)}%` })),
      h("small.share", `${percent(share)} `, h("span.muted", `(${whole(group.counts[bin])})`)),
    );
  };
  const row = (label, bin) => [h("div.bin", label), h("div", groups.map((group, index) => bar(group, index, bin)))];
  const longest = Math.max(...groups.map(({ name }) => name.length));
  return h("figure.distribution", { style: `--name: ${longest + 1}ch` }, bins.map(row));
}

/** Counts of one grader's levels (rows) against another's (columns). `href(row, column)` may give a cell an address. */
function matrixChart(levels, counts, { rows, columns, href }) {
  const most = Math.max(1, ...counts.flat());
  const cell = (n, row, column) => {
    const address = n > 0 && href?.(row, column);
    const content = address ? h("a", { href: address }, whole(n)) : whole(n);
    return h(row === column ? "td.agreed" : "td", { style: `--share: ${(45 * n) / most}%` }, content);
  };
  return h(
    "div.scroll",
    h(
      "table.matrix",
      h("tr", h("td"), h("th", { colspan: levels.length }, columns)),
      h("tr", h("th", rows), levels.map((level) => h("th", { scope: "col" }, level))),
      counts.map((line, row) => h("tr", h("th", { scope: "row" }, levels[row]), line.map((n, at) => cell(n, row, at)))),
    ),
  );
}

Object.assign(recjudge, { scale, intervalChart, lineChart, distributionChart, matrixChart });
