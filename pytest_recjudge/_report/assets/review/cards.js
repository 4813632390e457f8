// What a person sees of one judgment: its evidence, its rubric and, when marking a change, both evaluators' answers.

const { h, card, itemList, facts, structured, disclosure, words } = recjudge;

const MARKS = [
  { key: "i", value: "improved", label: "Improved", meaning: "The new score is nearer the truth." },
  { key: "s", value: "same", label: "Same", meaning: "Either score can be defended, or neither." },
  { key: "r", value: "regressed", label: "Regressed", meaning: "The old score was nearer the truth." },
];
// For a scale that the digits cannot spell. None of these keys has another job.
const LETTERS = "abcefghilmopqrstvwxyz";

function choices(work, { rubric }) {
  if (work.mode === "changes") return MARKS;
  const { levels } = work.rubrics[rubric];
  const digits = levels.every(([level]) => level >= 0 && level <= 9);
  return levels.map(([level, meaning], index) => ({ key: digits ? String(level) : LETTERS[index], value: level, label: digits ? null : level, meaning }));
}

function historyList(entries) {
  const line = ({ title, ...rest }) => h("li", title, h("span.muted", Object.values(rest).map((value, index) => [(title || index > 0) && " · ", structured(value)])));
  return h("ol.values", entries.map(line));
}

function evidenceCard({ evidence, cut, row }) {
  const entries = Object.entries(evidence);
  const under = (prefix) => entries.filter(([path]) => path.startsWith(prefix)).map(([path, value]) => [path.slice(prefix.length), value]);
  const field = ([name, value]) => {
    if (name === "history") return ["history, oldest first", historyList(value)];
    if (name === "interests") return [name, value.join(", ")];
    return [words(name), name === "title" ? h("b.prose", value) : structured(value)];
  };
  const section = (title, fields) => fields.length > 0 && [h("h3", title), facts(fields.map(field))];
  const list = under("items.");
  return card(
    ["Evidence ", h("span.muted.small", [row.set, row.case, row.item].filter(Boolean).join(" · "))],
    section("Item", under("item.")),
    list.length > 0 && [h("h3", "List"), itemList(list)],
    section("Request", entries.filter(([path]) => !path.includes(".") && path !== "features")),
    section("User", under("user.")),
    section("Counted by code", Object.entries(evidence.features ?? {})),
    cut.length > 0 && h("p.notice.warn", `${cut.join(", ")}: shortened, as it was for the judge.`),
  );
}

function sidesOf(work, { sides, rubric }) {
  // Today's levels are listed below, so a meaning is given here only where the old rubric had another.
  const current = new Map(work.rubrics[rubric].levels);
  const side = ({ version, score, meaning, reason, by }, index) =>
    h(
      "div.side",
      h("div.small.muted", `${index ? "New" : "Old"}: ${version}, by ${by}`),
      h("strong", structured(score)),
      meaning !== current.get(score) && h("div.small.muted", meaning),
      h("p.prose", reason),
    );
  return sides && h("div.sides", sides.map(side));
}

function rubricNotes(work, entry) {
  const { guidance, examples, levels } = work.rubrics[entry.rubric];
  return [
    entry.sides && levels.length > 0 && [h("h3", "Levels"), facts(levels)],
    guidance && [h("h3", "Guidance"), h("p.prose.small", guidance.trim())],
    examples.length > 0 && disclosure("Graded examples", () => structured(examples)),
  ];
}

Object.assign(recjudge, { choices, evidenceCard, sidesOf, rubricNotes });
