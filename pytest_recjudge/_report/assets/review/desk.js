// The work itself: moving through the cards, answering, and saving the file.

const { h, fill, load, onKeys, card, say, store, Progress, askName, downloadAnswers } = recjudge;
const { choices, answerName, evidenceCard, sidesOf, lapsedNotice, rubricNotes, pageNotices, projectLine } = recjudge;

const DOUBLE_CLICK_MS = 400;

const work = await load("work");
const part = (id) => document.getElementById(id);
const stage = part("card");
const takesNotes = work.columns.includes("note");
const tell = (tone, ...text) => fill(part("message"), h(`p.notice.${tone}`, text));

// The name outlasts a reload but not the tab, so that the next person does not open the page as the last.
const nameKey = `recjudge-name-${work.id}-${work.person}`;
/** Null until somebody has given a name. */
let progress = null;

/** The card whose answer brought up this one. A note that is begun now is about that card. */
let justAnswered = null;
/** Where to go on after such a note. */
let resumeAt = null;

function go(index, answered = null) {
  justAnswered = answered;
  resumeAt = null;
  progress.at = Math.max(0, Math.min(work.cards.length, index));
  progress.keep();
  drawCard();
  drawStatus();
  scrollTo(0, 0);
  stage.focus({ preventScroll: true });
}

const back = () => go(progress.at - 1);
const forward = () => go(progress.at + 1);
const goToNextOf = (cards) => go(cards.find((index) => index > progress.at) ?? cards[0] ?? work.cards.length);
const nextUnanswered = () => goToNextOf(progress.unanswered());

/** What was said of the last save no longer holds. */
const dropMessage = () => fill(part("message"));

function answer(value) {
  const { at } = progress;
  if (at === work.cards.length) return;
  progress.record(at, { answer: value });
  dropMessage();
  // Never on to a card that has an answer, which the next key would replace.
  const next = progress.unanswered().find((index) => index > at) ?? work.cards.length;
  if (value == null) go(at);
  else go(next, at);
}

/** The second half of a double click or tap would land on the next card, which nobody has read. */
function answerByClick(event, value) {
  if (event.detail > 1) return;
  answer(value);
  // Firefox counts clicks afresh on a new element, and phones may not count them at all.
  for (const button of stage.querySelectorAll(".choice")) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), DOUBLE_CLICK_MS);
  }
}

function answerByKey(event, key) {
  const entry = work.cards[progress.at];
  const choice = entry && choices(work, entry).find((one) => one.key === key);
  // Nor may a key that is held down.
  if (choice && !event.repeat) answer(choice.value);
}

function beginNote() {
  if (!takesNotes) return;
  if (justAnswered != null) {
    const from = progress.at;
    go(justAnswered);
    resumeAt = from;
  }
  stage.querySelector(".note")?.focus();
}

function endNote(event) {
  if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
  if (resumeAt == null) stage.focus();
  else go(resumeAt);
}

function noteField(given) {
  const oninput = (event) => {
    progress.record(progress.at, { note: event.target.value });
    dropMessage();
    drawStatus();
  };
  return h("input.note", { value: given.note, placeholder: say.noteHint, "aria-label": say.note, oninput, onkeydown: endNote });
}

function noteOnLast() {
  if (!takesNotes || justAnswered == null) return null;
  const mark = answerName(progress.answerTo(justAnswered).answer);
  return h("button.quiet.last.small", { onclick: beginNote }, say.noteOnLast(justAnswered + 1, mark), " ", h("kbd", "n"));
}

function questionCard(entry) {
  const given = progress.answerTo(progress.at);
  const choice = ({ key, value, label, meaning }) =>
    h(
      "button.choice",
      { "aria-pressed": String(given.answer === value), onclick: (event) => answerByClick(event, value) },
      h("kbd", key),
      h("span", label != null && h("b", label, " "), meaning),
    );
  const repeats = entry.occurrences > 1 && ` · ${say.occurrences(entry.occurrences)}`;
  return h(
    "section.card.question",
    h(
      "header",
      h("p.small.muted", `${say.place(progress.at + 1, work.cards.length)} · `, h("b", entry.row.dimension), repeats),
      h("h2", work.rubrics[entry.rubric].question),
      lapsedNotice(entry),
      projectLine(progress),
      sidesOf(work, entry),
    ),
    h("div.choices", choices(work, entry).map(choice)),
    h(
      "div.toolbar",
      takesNotes && noteField(given),
      h("button", { disabled: progress.at === 0, onclick: back }, say.back),
      h("button", { onclick: forward }, given.answer == null ? say.skip : say.next),
    ),
    noteOnLast(),
    rubricNotes(work, entry),
  );
}

function lastCard() {
  const open = progress.unanswered().length;
  return card(
    open ? say.leftOpen(open) : say.allAnswered,
    h("p", say.saveInto, h("code", work.folder)),
    h("div.toolbar", h("button", { onclick: back }, say.back), open > 0 && h("button", { onclick: nextUnanswered }, say.firstOpen)),
    noteOnLast(),
  );
}

function drawCard() {
  const entry = work.cards[progress.at];
  fill(stage, entry ? h("div.columns", evidenceCard(entry), questionCard(entry)) : lastCard());
}

function drawStatus() {
  const done = progress.answered().length;
  const unsaved = progress.unsaved().length;
  fill(part("tally"), say.tally(done, work.cards.length));
  fill(part("unsaved"), unsaved > 0 && h("span.chip.warn", say.unsaved(unsaved)));
  Object.assign(part("progress"), { max: work.cards.length, value: done });
  fill(part("notices"), pageNotices(progress, { goToNextOf, restoreOverruled }));
}

function restoreOverruled() {
  progress.restoreOverruled();
  dropMessage();
  go(progress.at);
}

function continueAs(name) {
  progress = new Progress(work, name);
  store.use(() => sessionStorage.setItem(nameKey, name));
  fill(part("person"), say.notMe(name));
  fill(part("who"));
  part("desk").hidden = false;
  dropMessage();
  go(progress.at);
}

function askWho() {
  progress = null;
  store.use(() => sessionStorage.removeItem(nameKey));
  part("desk").hidden = true;
  fill(part("who"), askName(work, continueAs)).querySelector("input").focus();
}

function save() {
  const cards = progress.toSave();
  if (!cards.length && !progress.unsaved().length) return tell("warn", say.nothingToSave);
  downloadAnswers(progress, cards);
  progress.markSaved();
  drawStatus();
  const contradicted = progress.contradictedFiles();
  const caution = contradicted.length > 0 && h("div", say.contradicted(contradicted));
  tell(caution ? "warn" : "good", say.saved(cards.length), h("code", `${work.folder}/${progress.file}`), caution);
}

/** Another tab of the same person must not write over this one's answers. */
function followOtherTab(event) {
  if (!progress || event.key !== progress.key) return;
  const { at } = progress;
  progress = new Progress(work, progress.name);
  progress.at = at;
  dropMessage();
  drawCard();
  drawStatus();
}

const answerKeys = work.cards.flatMap((entry) => choices(work, entry)).map(({ key }) => [key, answerByKey]);
const actions = {
  ...Object.fromEntries(answerKeys),
  ...{ ArrowLeft: back, k: back, ArrowRight: forward, j: forward },
  u: nextUnanswered,
  Backspace: () => answer(null),
  d: save,
  n: beginNote,
};
for (const [key, action] of Object.entries(actions)) {
  onKeys({ [key]: (event) => progress && action(event, key) });
}
part("person").addEventListener("click", askWho);
part("save").addEventListener("click", save);
addEventListener("storage", followOtherTab);
addEventListener("beforeunload", (event) => {
  if (!store.works && progress?.unsaved().length > 0) event.preventDefault();
});

fill(part("save"), say.save);
fill(part("keys"), say.keys.map(([key, job]) => h("span", h("kbd", key), " ", job)));

const nameInThisTab = store.use(() => sessionStorage.getItem(nameKey));
if (nameInThisTab) continueAs(nameInThisTab);
else askWho();
