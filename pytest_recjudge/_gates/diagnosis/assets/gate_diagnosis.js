// What the views of the comparing gates show of a diagnosis: the groups that were hit, their feeds, and exposure.

const { h, card, table, disclosure, count, requestLink } = recjudge;

const FEEDS_SHOWN = 5;

const numeric = (labels) => labels.map((label) => ({ label, numeric: true }));

/** Each with its figure in the measure in which the group stands out most. */
function feedLinks(gate, { dimension }, feeds) {
  const feed = ({ case: id, text }, index) => [index > 0 && ", ", h("span.feed", requestLink(gate, id, { dimension }), " ", h("span.muted", text))];
  return feeds.map(feed);
}

function effectRow({ text: [name, ...figures], hit }) {
  return [[name, " ", hit && h("span.chip.bad", "hit")], ...figures];
}

function groupPart(gate, group, columns, sides) {
  const { feeds, control_feeds: typical, effects } = group;
  const listed = feeds.length < group.requests ? `Its worst ${count(feeds.length, "request")}` : `All of its ${count(feeds.length, "request")}`;
  return h(
    "article.group",
    h("h3", group.text),
    table(["", ...numeric([sides.before, sides.now, ...columns.slice(3)])], effects.map(effectRow)),
    h("p.worst", `Worst on ${effects[0].name}: `, feedLinks(gate, group, feeds.slice(0, FEEDS_SHOWN))),
    typical.length > 0 && h("p.small", `Typical in ${sides.before}: `, feedLinks(gate, group, typical)),
    feeds.length > FEEDS_SHOWN && disclosure(listed, () => h("p.small.members", feedLinks(gate, group, feeds))),
  );
}

function exposureCard({ exposure }, sides) {
  const part = ([field, moves]) => table([field === "author" ? "Author" : "Category", ...numeric([sides.before, sides.now])], moves.map(({ text }) => text));
  const parts = Object.entries(exposure).map(part);
  return parts.length > 0 && card(["Exposure ", h("span.muted.subtitle", "the share of all places in the lists")], h("div.columns.roomy", parts));
}

/** `sides` names the columns: { before, now }. A gate that made no diagnosis, or stored no words for it, shows nothing. */
function diagnosisCards(gate, diagnosis, sides) {
  if (!diagnosis?.text) return null;
  const { columns, remarks } = diagnosis.text;
  const groups = diagnosis.groups.map((group) => groupPart(gate, group, columns, sides));
  const heading = ["Who was hit ", h("span.muted.subtitle", sides.now)];
  return [card(heading, groups, remarks.map((remark) => h("p", remark))), exposureCard(diagnosis, sides)];
}

recjudge.diagnosis = { diagnosisCards, feedLinks };
