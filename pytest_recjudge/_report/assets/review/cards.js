// What a person sees of one judgment: its evidence, its rubric and, when marking a change, both evaluators' answers.

const { h, card, itemList, facts, structured, disclosure, picture, percent, words, say } = recjudge;

const MARK_KEYS = { improved: "i", same: "s", regressed: "r" };
// For a scale that the digits cannot spell. None of these keys has another job.
const LETTERS = "abcefghilmopqrstvwxyz";

function choices(work, { rubric }) {
  if (work.mode === "changes") {
    return Object.entries(say.marks).map(([value, [label, meaning]]) => ({ key: MARK_KEYS[value], value, label, meaning }));
  }
  const { levels } = work.rubrics[rubric];
  if (levels.every(([level]) => level >= 0 && level <= 9)) {
    return levels.map(([level, meaning]) => ({ key: String(level), value: level, meaning }));
  }
  return levels.map(([level, meaning], index) => ({ key: LETTERS[index], value: level, label: level, meaning }));
}

const answerName = (answer) => say.marks[answer]?.[0] ?? String(answer);
const withoutOwner = (path) => path.replace(/^(item|items|user)\./, "");

function fieldName(name) {
  if (Object.hasOwn(say.fields, name)) return say.fields[name];
  return words(name.replace(/^attributes\./, ""));
}

function historyList(entries) {
  const line = ({ title, ...rest }) => {
    const details = Object.values(rest).map((value, index) => [(title || index > 0) && " · ", structured(value)]);
    return h("li", title, h("span.muted", details));
  };
  return h("ol.values", entries.map(line));
}

function fieldValue(name, value) {
  if (value == null) return h("span.muted", say.unknown);
  if (name === "history") return historyList(value);
  if (name === "interests") return value.join(", ");
  if (name === "title") return h("b.prose", value);
  const isBuiltInShare = name.endsWith("_share") && Object.hasOwn(say.fields, name);
  return isBuiltInShare ? percent(value) : structured(value);
}

function section(title, fields) {
  const named = fields.map(([name, value]) => [fieldName(name), fieldValue(name, value)]);
  return fields.length > 0 && [h("h3", title), facts(named)];
}

function evidenceCard({ evidence, cut, row, pictures }) {
  const { features = {}, "item.images": ownPictures, ...shown } = evidence;
  const picturesOf = (names) => names?.map((name) => picture(pictures[name], say.absentPicture));
  if (shown["items.images"]) shown["items.images"] = shown["items.images"].map(picturesOf);
  const entries = Object.entries(shown);
  const under = (prefix) => entries.filter(([path]) => path.startsWith(prefix)).map(([path, value]) => [withoutOwner(path), value]);
  const list = under("items.");
  const lacksPicture = Object.values(pictures).some(({ absence }) => absence);
  const element = card(
    [say.evidence, " ", h("span.muted.small", [row.set, row.case, row.item].filter(Boolean).join(" · "))],
    lacksPicture && h("p.notice.warn", say.lacksPicture),
    ownPictures && h("div.pictures", picturesOf(ownPictures)),
    section(say.item, under("item.")),
    list.length > 0 && [h("h3", say.list), itemList(list, fieldName)],
    section(say.request, entries.filter(([path]) => !path.includes("."))),
    section(say.user, under("user.")),
    h("div.counted", section(say.counted, Object.entries(features))),
    cut.length > 0 && h("p.notice.warn", say.shortened(cut.map(withoutOwner).map(fieldName))),
  );
  element.classList.add("evidence");
  return element;
}

function sidesOf(work, { sides, rubric }) {
  // Today's levels are listed below, so a meaning is given here only where the old rubric had another.
  const current = new Map(work.rubrics[rubric].levels);
  const side = (heading, { version, score, meaning, reason, judge }) =>
    h(
      "div.side",
      h("div.small.muted", heading(version, judge)),
      h("strong", structured(score)),
      meaning !== current.get(score) && h("div.small.muted", meaning),
      h("p.prose", reason),
    );
  return sides && h("div.sides", side(say.oldSide, sides[0]), side(say.newSide, sides[1]));
}

function lapsedNotice({ lapsed }) {
  if (!lapsed) return null;
  const mark = say.by(answerName(lapsed.answer), lapsed.person);
  const why = lapsed.scores ? say.lapsedScores(...lapsed.scores) : say.lapsedInput;
  return h("p.notice.warn", say.lapsed(mark), " ", why, lapsed.note && h("div.muted", lapsed.note));
}

/** A rubric may speak of a feature by its name in code. The evidence calls it by a plain one. */
function plainGuidance(guidance, { features = {} }) {
  return guidance.trim().replace(/\w+_\w+/g, (name) => (Object.hasOwn(features, name) ? `“${fieldName(name)}”` : name));
}

function example({ evidence, score, reason }) {
  const fields = Object.entries(evidence).map(([path, value]) => [fieldName(withoutOwner(path)), structured(value)]);
  return h("li", facts([...fields, [fieldName("score"), score], [fieldName("reason"), reason]]));
}

function rubricNotes(work, entry) {
  const { guidance, examples, levels } = work.rubrics[entry.rubric];
  return h(
    "div.rubric",
    entry.sides && levels.length > 0 && [h("h3", say.levels), facts(levels)],
    guidance && [h("h3", say.guidance), h("p.prose.small", plainGuidance(guidance, entry.evidence))],
    examples.length > 0 && disclosure(say.examples, () => h("ol.values", examples.map(example))),
  );
}

Object.assign(recjudge, { choices, answerName, evidenceCard, sidesOf, lapsedNotice, rubricNotes });
