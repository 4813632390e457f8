// What a person must know before they go on: whose answers these are, and where the project disagrees with them.

const { h, say, store, Progress, answerName } = recjudge;

const button = (label, onclick) => h("button", { type: "button", onclick }, label);
const notice = (tone, text, ...buttons) => h(`div.notice.toolbar.${tone}`, h("span", text), buttons);

/** Shown to somebody who has not given a name. `foundNameless` counts the answers that were here before they came. */
function whoseNotices(progress, foundNameless, { continueAs }) {
  if (progress.name) return null;
  const named = Progress.everybody(progress.work).filter(({ name }) => name);
  const offers = named.map((one) => button(say.continueAs(one.name, one.ownCount()), () => continueAs(one.name)));
  return [
    foundNameless > 0 && progress.ownCount() > 0 && notice("warn", say.nameless(progress.ownCount())),
    offers.length > 0 && notice("plain", say.othersHere, offers),
  ];
}

function projectNotices(progress, { goToNextOf, restoreOverruled }) {
  const overruled = progress.overruled();
  const unfiled = progress.unfiled();
  const show = (cards) => button(say.showNext, () => goToNextOf(cards));
  return [
    overruled.length > 0 && notice("warn", say.overruled(overruled.length), show(overruled), button(say.useMine, restoreOverruled)),
    unfiled.length > 0 && notice("warn", say.unfiled(unfiled.length), show(unfiled)),
  ];
}

function pageNotices(progress, foundNameless, actions) {
  return [!store.works && notice("warn", say.noStorage), whoseNotices(progress, foundNameless, actions), projectNotices(progress, actions)];
}

/** On a card: what the project holds for it, and this browser's answer where that gave way. */
function projectLine(progress) {
  const { at, answers, work } = progress;
  const filed = progress.projectRows(at).map((row) => say.by(answerName(row[work.fields.answer]), row[work.fields.person]));
  if (!filed.length) return null;
  const inProject = say.inProject([...new Set(filed)]);
  if (!progress.overruled().includes(at)) return h("p.notice.plain", inProject);
  const { answer, note } = answers[at];
  return h("p.notice.warn", inProject, " ", say.youHad(answerName(answer)), note && h("div.muted", note));
}

Object.assign(recjudge, { pageNotices, projectLine });
