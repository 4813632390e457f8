// What a person must know before they go on: where the project, or another reviewer, disagrees with them.

const { h, say, store, answerName } = recjudge;

const button = (label, onclick) => h("button", { type: "button", onclick }, label);
const notice = (tone, text, ...buttons) => h(`p.notice.small.${tone}`, text, buttons);

function pageNotices(progress, { goToNextOf, restoreOverruled }) {
  const { cards, mode } = progress.work;
  const about = (indexes, tone, text, ...buttons) =>
    indexes.length > 0 && notice(tone, text(indexes.length), button(say.showNext, () => goToNextOf(indexes)), buttons);
  const open = progress.unanswered();
  const markedByNobody = mode === "changes" ? open.filter((index) => cards[index].filed.length === 0) : open;
  return [
    !store.works && notice("warn", say.noStorage),
    about(progress.cardsWhere((index) => cards[index].disputed), "warn", say.disputed),
    about(progress.overruled(), "warn", say.overruled, button(say.useMine, restoreOverruled)),
    about(progress.unfiled(), "warn", say.unfiled),
    markedByNobody.length < open.length && about(markedByNobody, "plain", say.markedByNobody),
  ];
}

/** On a card: what the project holds for it, and this browser's answer where that gave way. */
function projectLine(progress) {
  const { at, answers, work } = progress;
  const { filed, disputed } = work.cards[at];
  // Labels are blind, also to those of the person for whom the page was written.
  const rows = work.mode === "changes" ? filed : progress.projectRows(at);
  if (!rows.length) return null;
  const inProject = say.inProject([...new Set(rows.map(({ answer, person }) => say.by(answerName(answer), person)))]);
  const notes = [...new Set(rows.map(({ note }) => note))].filter(Boolean).map((note) => h("div.muted.prose", note));
  if (!progress.overruled().includes(at)) return h(disputed ? "p.notice.warn" : "p.notice.plain", inProject, notes);
  const { answer, note } = answers[at];
  return h("p.notice.warn", inProject, " ", say.youHad(answerName(answer)), note && h("div.muted", note));
}

Object.assign(recjudge, { pageNotices, projectLine });
