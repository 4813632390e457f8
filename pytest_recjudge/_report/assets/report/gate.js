// One gate: its own words, then whatever `gateViews` draws from its figures.

const { h, load, card, structured, disclosure, pages, gateViews } = recjudge;
const { viewHref, viewName, findView, requestHref, verdictChip, verdictTone } = recjudge;

/** A line in which the ids of the gate's requests are links. A bare number is more likely a figure. */
function linked(line, gate, ids) {
  return line.split(/([\s,;:()'"]+)/).map((word) => {
    const id = word.startsWith(`${gate.set}/`) ? word.slice(gate.set.length + 1) : Number.isNaN(Number(word)) && word;
    return ids.has(id) ? h("a", { href: requestHref(gate, id) }, word) : word;
  });
}

pages.gate = async (parameters) => {
  const { n } = parameters;
  if (!Object.hasOwn(recjudge.report.gates, n)) return null;
  const gate = { ...recjudge.report.gates[n], data: await load(`gate-${n}`) };
  const view = findView(gate);
  const ids = new Set(view ? (await load(`rows-${view.index}`)).map((row) => row.id) : []);
  const hasData = Object.keys(gate.data).length > 0;
  const drawn = hasData && (await gateViews[gate.name]?.(gate, parameters));
  const lines = () => h("pre", gate.lines.map((line) => [linked(line, gate, ids), "\n"]));
  // Where a gate could not decide, its lines say what to do.
  const folded = drawn && !["unreviewed", "incomplete"].includes(gate.verdict);
  const about = [viewName(gate), gate.test];
  return [
    h("p.small", h("a", { href: "#/" }, "← Overview")),
    h("div.page-heading", h("h1", gate.test?.split("::").slice(1).join("::") || gate.name, " ", verdictChip(gate))),
    h(
      `section.card.verdict.${verdictTone(gate)}`,
      h("p.lead", gate.summary),
      h("p.small.muted", about.filter(Boolean).join(" · "), view && [" · ", h("a", { href: viewHref("requests", view) }, "All requests")]),
      gate.lines.length > 0 && (folded ? disclosure("As the terminal shows it", lines) : lines()),
      gate.notes.map((note) => h("p.notice.warn", linked(note, gate, ids))),
    ),
    drawn,
    hasData && disclosure("Every figure", () => card(null, h("div.scroll", structured(gate.data)))),
  ];
};
