// What the views of the comparing gates show of a diagnosis: the groups that were hit, their feeds, and exposure.

const { h, card, table, number, signed, percent, count, whole, href, requestLink } = recjudge;
const { numeric, joined } = recjudge.checks;

const shortName = (path) => (path === "user.history" ? "history_length" : path.replace(/^(user|item)\.attributes\./, ""));

/** As the terminal shows a group's figures. */
function digitsOf({ before, after }) {
  const size = Math.max(Math.abs(before), Math.abs(after));
  if (size < 1e-9 || size >= 0.5) return 2;
  return Math.min(8, Math.max(3, 1 - Math.floor(Math.log10(size))));
}

/** A change that rounds to nothing has no direction. */
const changeText = (value, digits) => signed(value, digits).replace(/^[+−](?=[0.]+$)/, "");

function groupName({ name, outside }) {
  return outside.length ? `${name}, but not ${outside.join(" or ")}` : name;
}

function groupSize({ requests, users, share }) {
  const ofUsers = users < requests ? ` of ${count(users, "user")}` : "";
  return `${count(requests, "request")}${ofUsers}, ${percent(share)}`;
}

function effectSentence(effect) {
  const digits = digitsOf(effect);
  const verb = effect.after > effect.before ? "rose" : "fell";
  const others = changeText(effect.others_after - effect.others_before, digits);
  return `${effect.name} ${verb} from ${number(effect.before, digits)} to ${number(effect.after, digits)}; everyone else's changed by ${others}`;
}

function noGroup({ candidates, searched }) {
  if (candidates) return `No group stands out, of ${count(candidates, "group")} by ${searched.map(shortName).join(", ")}.`;
  if (searched.length) return "No group was looked for: none has five users on each side, and leaves as many out.";
  return "There was nothing to group by: no tag, user attribute or length of history sets five users apart.";
}

/** A group's feeds are its worst in the figure in which it stands out most. */
function feedLinks(gate, group, feeds) {
  const [leading] = group.effects;
  const dimension = leading.kind === "dimension" ? leading.name : null;
  const digits = digitsOf(leading);
  const feed = ({ case: id, before, after }) => {
    const figures = [before, after].filter((value) => value != null).map((value) => number(value, digits));
    return h("span.feed", requestLink(gate, id, { dimension }), " ", h("span.muted", figures.join(" → ")));
  };
  return joined(feeds.map(feed));
}

function effectRow(effect) {
  const { name, before, after, others_before, others_after, gap, hit } = effect;
  const digits = digitsOf(effect);
  const [change, others] = [after - before, others_after - others_before];
  const interval = gap.low != null && h("div.small.muted", `${signed(gap.low, digits)} to ${signed(gap.high, digits)}`);
  return [
    [name, " ", hit && h("span.chip.bad", "hit")],
    number(before, digits),
    number(after, digits),
    changeText(change, digits),
    changeText(others, digits),
    [changeText(change - others, digits), interval],
  ];
}

function groupPart(gate, group, sides, isChosen) {
  const headings = ["", ...numeric(sides.before, sides.now, "Change", "Everyone else's", "Gap")];
  const typical = group.control_feeds.length > 0 && h("p.small", `Typical in ${sides.before}: `, feedLinks(gate, group, group.control_feeds));
  return h(
    "article.group",
    { "data-scroll-to": isChosen },
    h("h3", groupName(group), " ", h("span.muted.subtitle", groupSize(group))),
    table(headings, group.effects.map(effectRow)),
    h("p.onward", `Worst on ${group.effects[0].name}: `, feedLinks(gate, group, group.feeds)),
    typical,
  );
}

/** The address of the gate's page, scrolled to one group. `arm` tells an experiment's treatments apart. */
const groupHref = (n, index, arm) => href("gate", { n, arm, group: index });

/** The groups in a line each, with links to their figures. */
function whoWasHit(n, diagnosis, arm) {
  const line = (group, index) =>
    h("div", h("a", { href: groupHref(n, index, arm) }, groupName(group)), ` (${groupSize(group)}): ${effectSentence(group.effects[0])}.`);
  return diagnosis.groups.length ? diagnosis.groups.map(line) : noGroup(diagnosis);
}

/** `sides` names the columns: { before, now }. `chosen` is the number of the group to scroll to. */
function groupsCard(gate, diagnosis, sides, chosen) {
  const { groups, left_out, candidates } = diagnosis;
  const method = `The gap is the group's change less everyone else's. Its interval allows for the ${whole(candidates)} groups that were tried.`;
  const reasons = left_out.map(({ name, reason }) => `${name} (${reason})`);
  return card(
    ["Who was hit ", h("span.muted.subtitle", sides.now)],
    groups.map((group, index) => groupPart(gate, group, sides, String(index) === chosen)),
    groups.length ? h("p.small.muted", method) : h("p", noGroup(diagnosis)),
    reasons.length > 0 && h("p.small.muted", `Not grouped by, as it may be an effect of the change: ${reasons.join(", ")}.`),
  );
}

function slicesCard(gate, { slices }, sides) {
  return slices.length > 0 && card(["Slices ", h("span.muted.subtitle", sides.now)], slices.map((slice) => groupPart(gate, slice, sides)));
}

function exposureCard({ exposure }, sides) {
  const share = (value) => `${number(100 * value, 1)}%`;
  const row = ({ name, before, after }) => [name, share(before), share(after), signed(100 * (after - before), 1)];
  const part = ({ field, gained, lost }) => {
    const moves = [...gained, ...lost.toReversed()];
    const headings = [field === "author" ? "Author" : "Category", ...numeric(sides.before, sides.now, "Points")];
    return moves.length > 0 && table(headings, moves.map(row));
  };
  const parts = exposure.map(part).filter(Boolean);
  return parts.length > 0 && card(["Exposure ", h("span.muted.subtitle", "the share of all places in the lists")], h("div.columns.roomy", parts));
}

/** All of a diagnosis. A gate that made none, or a report from before there were any, shows nothing. */
function diagnosisCards(gate, diagnosis, sides, chosen) {
  if (!diagnosis) return null;
  return [groupsCard(gate, diagnosis, sides, chosen), slicesCard(gate, diagnosis, sides), exposureCard(diagnosis, sides)];
}

recjudge.diagnosis = { diagnosisCards, whoWasHit, feedLinks, digitsOf };
