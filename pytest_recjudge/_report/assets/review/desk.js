// The work itself: moving through the cards, answering, keeping progress in the browser, and saving the file.

const { h, fill, load, onKeys, card, whole, count } = recjudge;
const { choices, evidenceCard, sidesOf, rubricNotes, downloadCsv } = recjudge;

const work = await load("work");
const [stage, message, person] = ["card", "message", "person"].map((id) => document.getElementById(id));
const storageKey = `recjudge-review-${work.id}`;
const tell = (tone, ...text) => fill(message, h(`p.notice.${tone}`, text));

/** A browser may forbid storage, as in a sandboxed frame. The work goes on, with a warning. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    tell("warn", "This browser keeps no progress for this page. Save the CSV before you close it.");
    return null;
  }
}

// `answers` maps a card's index to { answer, note }, and overrides the mark that the project already had.
const progress = withStorage((storage) => JSON.parse(storage.getItem(storageKey))) ?? { at: 0, answers: {}, person: work.person };
const keep = () => withStorage((storage) => storage.setItem(storageKey, JSON.stringify(progress)));
const answerTo = (index) => progress.answers[index] ?? work.cards[index].earlier ?? {};
const answered = () => [...work.cards.keys()].filter((index) => answerTo(index).answer != null);

function record(changes) {
  const { answer, note } = answerTo(progress.at);
  progress.answers[progress.at] = { answer, note, ...changes };
  keep();
}

function go(index) {
  progress.at = Math.max(0, Math.min(work.cards.length, index));
  keep();
  draw();
  scrollTo(0, 0);
  stage.focus({ preventScroll: true });
}

function answer(value) {
  if (progress.at === work.cards.length) return;
  record({ answer: value });
  go(progress.at + (value == null ? 0 : 1));
}

function nextUnanswered() {
  const open = [...work.cards.keys()].filter((index) => answerTo(index).answer == null);
  go(open.find((index) => index > progress.at) ?? open[0] ?? work.cards.length);
}

function questionCard(entry) {
  const given = answerTo(progress.at);
  const choice = ({ key, value, label, meaning }) =>
    h(
      "button.choice",
      { "aria-pressed": String(given.answer === value), onclick: () => answer(value) },
      h("kbd", key),
      h("span", label != null && h("b", label, " "), meaning),
    );
  const note = h("input.note", {
    value: given.note,
    placeholder: "A note, if you like (n)",
    "aria-label": "Note",
    oninput: (event) => record({ note: event.target.value }),
    onkeydown: (event) => ["Enter", "Escape"].includes(event.key) && !event.isComposing && stage.focus(),
  });
  return h(
    "section.card.question",
    h("p.small.muted", `${whole(progress.at + 1)} of ${whole(work.cards.length)} · `, h("b", entry.row.dimension)),
    h("h2", work.rubrics[entry.rubric].question),
    sidesOf(work, entry),
    choices(work, entry).map(choice),
    h(
      "div.toolbar",
      work.columns.includes("note") && note,
      h("button", { disabled: progress.at === 0, onclick: () => go(progress.at - 1) }, "Back"),
      h("button", { onclick: () => go(progress.at + 1) }, given.answer == null ? "Skip" : "Next"),
    ),
    rubricNotes(work, entry),
  );
}

function lastCard() {
  const open = work.cards.length - answered().length;
  return card(
    open ? `${count(open, "judgment")} left unanswered` : "All answered",
    h("p", "Save the CSV, and put it in ", h("code", work.folder), "."),
    h(
      "div.toolbar",
      h("button", { onclick: () => go(progress.at - 1) }, "Back"),
      open > 0 && h("button", { onclick: nextUnanswered }, "Go to the first of them"),
    ),
  );
}

function draw() {
  const [entry, done] = [work.cards[progress.at], answered().length];
  fill(stage, entry ? h("div.columns", evidenceCard(entry), questionCard(entry)) : lastCard());
  fill(document.getElementById("tally"), `${whole(done)} of ${whole(work.cards.length)} answered`);
  Object.assign(document.getElementById("progress"), { max: work.cards.length, value: done });
}

function save() {
  const [name, done] = [person.value.trim(), answered()];
  if (!done.length) return tell("warn", "There is nothing to save yet.");
  if (!name) {
    person.focus();
    return tell("warn", "Give your name first, so that your answers can be told from other people's.");
  }
  const rows = done.map((index) => {
    const { answer, note, person = name } = answerTo(index);
    return { ...work.cards[index].row, ...work.fixed, [work.fields.answer]: answer, [work.fields.person]: person, note };
  });
  // Each rater and each sample has a label file of its own, so that none replaces another.
  const own = work.mode === "label" ? `-${name.replace(/[^\p{L}\p{N}]+/gu, "_")}-${work.id.slice(0, 6)}` : "";
  const file = `${work.file}${own}.csv`;
  downloadCsv(file, work.columns, [...work.kept, ...rows]);
  tell("good", `Saved ${count(rows.length, "answer")}. Put the file at `, h("code", `${work.folder}/${file}`), ".");
}

/** Asks for a second press, since it cannot be undone. */
function restart({ target }) {
  if (!target.toggleAttribute("data-armed")) {
    progress.answers = {};
    go(0);
  }
  fill(target, target.hasAttribute("data-armed") ? "Press again to clear them" : "Clear all answers");
}

function answerByKey(event) {
  const entry = work.cards[progress.at];
  const choice = entry && choices(work, entry).find(({ key }) => key === event.key);
  // A key that is held down must not answer cards that nobody read.
  if (choice && !event.repeat) answer(choice.value);
}

const [back, forward] = [() => go(progress.at - 1), () => go(progress.at + 1)];
onKeys({
  ...Object.fromEntries(work.cards.flatMap((entry) => choices(work, entry)).map(({ key }) => [key, answerByKey])),
  ...{ ArrowLeft: back, k: back, ArrowRight: forward, j: forward },
  u: nextUnanswered,
  Backspace: () => answer(null),
  d: save,
  n: () => stage.querySelector(".note")?.focus(),
});
person.value = progress.person;
person.addEventListener("input", () => {
  progress.person = person.value;
  keep();
});
person.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && stage.focus());
document.getElementById("save").addEventListener("click", save);
document.getElementById("restart").addEventListener("click", restart);
// Another tab of the same page must not write over this one's answers.
addEventListener("storage", (event) => {
  if (event.key !== storageKey || !event.newValue) return;
  Object.assign(progress, JSON.parse(event.newValue));
  draw();
});
draw();
