// A request's old list beside its new one, with each item's scores and faults.

const { h, card, structured, picture, count, scoreText, statusText, judgmentTone } = recjudge;

const namesAJudgment = () => "side" in recjudge.readAddress(location.hash).parameters;

function scoreButton(judgment, context, labelled) {
  const { name, position, side } = judgment;
  const { parameters, view } = context;
  const digits = view.dimensions.find((one) => one.name === name)?.digits;
  const subject = parameters.item ? parameters.item === judgment.item : parameters.position === position?.toString();
  const linked = subject && parameters.side === side.name && parameters.dimension === name;
  const shown = judgment.status === "scored" ? scoreText(judgment.score, digits) + (judgment.fallback ? " (fallback)" : "") : statusText(judgment);
  return h(
    `button.score.${judgmentTone(judgment, judgment.evaluator)}.${name === parameters.dimension ? "chosen" : ""}`,
    {
      "aria-label": `${name}: ${shown}, ${side.label}${position ? `, position ${position}` : ""}`,
      "data-open": linked,
      onclick: () => recjudge.showJudgment(judgment, context, { linked: namesAJudgment() }),
    },
    labelled && `${name} `,
    h("b", shown),
  );
}

function movement(item, position, side, other) {
  if (!other || other.error) return null;
  const otherItems = other.request.items ?? [];
  const there = otherItems.findIndex(({ id }) => id === item.id) + 1;
  if (!there) return h("span.chip.moved", side.name === "now" ? "+ new" : "− dropped");
  const moved = side.name === "now" && side.request.ordered !== false && otherItems[position - 1]?.id !== item.id;
  return moved && h("span.muted.small.moved-from", `${there < position ? "↓" : "↑"} was ${there}`);
}

/** The first picture, as a feed shows it. The judgment's panel has the rest, uncropped. */
function cover({ images }, side) {
  if (!images) return null;
  return h("div.cover", picture(side.pictures[images[0]]), images.length > 1 && h("span.chip", `+${images.length - 1}`));
}

/** The attributes that all items have alike, such as a log's platform, describe the request. */
function sharedAttributes({ items = [] }) {
  const isShared = ([name, value]) => items.every((item) => JSON.stringify(item.attributes?.[name]) === JSON.stringify(value));
  return items.length > 1 ? Object.fromEntries(Object.entries(items[0].attributes ?? {}).filter(isShared)) : {};
}

function itemDetails(item, request, shared) {
  const about = [item.id, item.category, item.author, item.author_type, item.published_at?.slice(0, 10)].filter(Boolean);
  const own = Object.entries(item.attributes ?? {}).filter(([name]) => !Object.hasOwn(shared, name));
  const named = ([name, value]) => `${name} ${typeof value === "number" ? structured(value) : String(value)}`;
  const plain = own.filter(([, value]) => value?.constructor !== Object);
  return [...about, ...Object.entries(request.behavior?.[item.id] ?? {}).map(named), ...plain.map(named)].join(" · ");
}

function listCard(side, other, context) {
  const { items = [], generations, ordered } = side.request;
  const shared = sharedAttributes(side.request);
  const faults = (side.name === "now" && context.row.list_faults) || [];
  const itemRow = (item, index) => {
    const position = index + 1;
    // A fault that the old list had as much of is no news, and so is not red.
    const marks = side.marks[position]?.map((words) => h(`span.chip.mark.${faults.includes(words) ? "bad" : "plain"}`, words));
    const judgments = side.judgments.filter((judgment) => judgment.position === position);
    const title = h("bdi", item.title ?? item.text?.slice(0, 200) ?? item.id);
    return h(
      "li",
      h("span.position", ordered === false ? "•" : position),
      cover(item, side),
      h(
        "div",
        h("div.item-title", title, marks ?? movement(item, position, side, other)),
        h("div.small.muted.clamp", itemDetails(item, side.request, shared)),
        h("div.scores", side.hits.includes(position) && h("span.chip.good", "✓ in the truth"), judgments.map((judgment) => scoreButton(judgment, context, true))),
      ),
    );
  };
  return card(
    [side.heading, faultChips(faults)],
    side.error ? h("p.notice.bad.prose", side.error) : !items.length && !generations && h("p.muted", "The list is empty."),
    ordered === false && h("p.small.muted", "The order in which these were shown is not known."),
    h("ol.items", items.map(itemRow)),
    generations && [h("h3", count(generations.length, "generation")), structured(generations)],
  );
}

const faultChips = (faults = []) => faults.map((words) => [" ", h("span.chip.bad", words)]);

/** `context` is what `openRequest` gives. */
function listCards(context) {
  const { sides } = context;
  return h("div.columns.lists", sides.map((side) => listCard(side, sides.find((other) => other !== side), context)));
}

Object.assign(recjudge, { scoreButton, sharedAttributes, faultChips, listCards });
