// A run that does not match its recorded version: what differs in each request.

const { h, card, count, requestLink, gateViews } = recjudge;

const MOST_SHOWN = 200;

gateViews.snapshot = (gate) => {
  const { version, differences } = gate.data;
  const requests = Object.entries(differences);
  // The first line says that the request differs, or that it was never recorded.
  const entry = ([id, [verdict, ...lines]]) => [h("h3", requestLink(gate, id)), lines.length ? h("pre", lines.join("\n")) : h("p.muted", verdict)];
  const more = requests.length - MOST_SHOWN;
  return card(
    `What differs from ${version}`,
    requests.slice(0, MOST_SHOWN).map(entry),
    more > 0 && h("p.muted", `The JSON report holds ${count(more, "more request")}.`),
  );
};
