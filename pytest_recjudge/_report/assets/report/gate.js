// One gate: what it means for the merge and what to do, then whatever `gateViews` draws from its figures.

const { h, load, card, structured, disclosure, pages, gateViews } = recjudge;
const { viewHref, viewName, findView, requestHref, toneChip } = recjudge;

/** A line in which the ids of the gate's requests are links. A bare number is more likely a figure. */
function linked(line, gate, ids) {
  return line.split(/([\s,;:()'"]+)/).map((word) => {
    const id = word.startsWith(`${gate.set}/`) ? word.slice(gate.set.length + 1) : Number.isNaN(Number(word)) && word;
    return ids.has(id) ? h("a", { href: requestHref(gate, id) }, word) : word;
  });
}

/** A view is given the gate, with `ids`, the requests that the report holds, and `linked(line)`. */
pages.gate = async (parameters) => {
  const { n } = parameters;
  if (!Object.hasOwn(recjudge.report.gates, n)) return null;
  const gate = { ...recjudge.report.gates[n], n, data: await load(`gate-${n}`) };
  const view = findView(gate);
  gate.ids = new Set(view ? (await load(`rows-${view.index}`)).map((row) => row.id) : []);
  gate.linked = (line) => linked(line, gate, gate.ids);
  if (parameters.check) return recjudge.fallenPage(gate, parameters.check);

  const hasData = Object.keys(gate.data).length > 0;
  const drawn = hasData && (await gateViews[gate.name]?.(gate, parameters));
  const lines = () => h("pre", gate.lines.map((line) => [gate.linked(line), "\n"]));
  // Unless a gate gives its next step, the lines of one that could not decide say what to do.
  const folded = drawn && (gate.data.next_step || !["unreviewed", "incomplete"].includes(gate.verdict));
  const statement = ([text, step, command]) => [
    h("p.lead", gate.linked(text)),
    step && h("p.next", h("strong", "Next: "), step, command && [" ", h("code", command)]),
  ];
  const about = [viewName({ ...gate, baseline: gate.recorded }), gate.test];
  return [
    h("p.small", h("a", { href: "#/" }, "← Overview")),
    h("div.page-heading", h("h1", gate.title, " ", toneChip(gate.tone, gate.chip))),
    h(
      `section.card.verdict.${gate.tone}`,
      gate.consequence && h("h2", gate.consequence),
      gate.statements.map(statement),
      h("p.small.muted", about.filter(Boolean).join(" · "), view && [" · ", h("a", { href: viewHref("requests", view) }, "All requests")]),
      gate.notes.map((note) => h("p.notice.warn", gate.linked(note))),
      gate.lines.length > 0 && (folded ? disclosure("As the terminal shows it", lines) : lines()),
    ),
    drawn,
    hasData && !gate.data.table && disclosure("Every figure", () => card(null, h("div.scroll", structured(gate.data)))),
  ];
};
