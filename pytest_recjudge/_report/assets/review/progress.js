// One person's answers: kept in the browser under their name, and weighed against those that the project holds.

/** A browser may forbid storage, as in a sandboxed frame. The work then goes on in memory. */
const store = {
  works: true,
  memory: new Map(),

  use(action) {
    try {
      return action();
    } catch {
      this.works = false;
      return null;
    }
  },
  read(key) {
    const stored = this.works ? this.use(() => localStorage.getItem(key)) : null;
    return JSON.parse(stored ?? this.memory.get(key) ?? null);
  },
  write(key, value) {
    this.memory.set(key, JSON.stringify(value));
    this.use(() => localStorage.setItem(key, JSON.stringify(value)));
  },
  keys() {
    const stored = this.use(() => Object.keys(localStorage)) ?? [];
    return [...new Set([...stored, ...this.memory.keys()])];
  },
};

const keyPrefix = (work) => `recjudge-review-${work.id}-by-`;
const same = (one, other) => (one.answer ?? null) === (other.answer ?? null) && (one.note ?? "") === (other.note ?? "");

/** An older page kept one record for everybody, with the last name in it. That becomes this person's. */
function moveSharedRecord(work) {
  const key = `recjudge-review-${work.id}`;
  const shared = store.read(key);
  if (!shared) return;
  store.write(keyPrefix(work) + shared.person.trim(), { at: shared.at, answers: shared.answers });
  store.write(key, null);
}

class Progress {
  /** The name is "" until the person gives one. */
  constructor(work, name) {
    this.work = work;
    this.name = name;
    this.key = keyPrefix(work) + name;
    const stored = store.read(this.key) ?? {};
    /** The index of the card that is shown. */
    this.at = stored.at ?? 0;
    /** A card's index to { answer, note, read_at }. `read_at` is that of the page on which it was given. */
    this.answers = stored.answers ?? {};
    /** What "Clear all answers" took away. */
    this.cleared = stored.cleared ?? {};
    /** { answers, read_at } of the last file that was saved. */
    this.saved = stored.saved ?? null;
  }

  /** Everybody who has answers in this browser. */
  static everybody(work) {
    const prefix = keyPrefix(work);
    const names = store.keys().filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
    return names.sort().map((name) => new Progress(work, name)).filter((progress) => progress.ownCount() > 0);
  }

  keep() {
    const { at, answers, cleared, saved } = this;
    store.write(this.key, { at, answers, cleared, saved });
  }

  cardsWhere(test) {
    return [...this.work.cards.keys()].filter(test);
  }

  /** The project's rows for a card, harshest first. Marks are shared, and a label is its rater's alone. */
  projectRows(index) {
    const { mode, cards, person } = this.work;
    return mode === "changes" || this.name === person ? cards[index].filed : [];
  }

  projectAnswer(index) {
    const [row] = this.projectRows(index);
    return row ? { answer: row[this.work.fields.answer], note: row.note } : {};
  }

  isFromEarlierPage(record) {
    return (record.read_at ?? 0) < this.work.read_at;
  }

  /** The project may have been corrected since an earlier page, so what it holds wins over that page's answer. */
  ownAnswerStands(index) {
    const own = this.answers[index];
    if (!own) return false;
    return !this.isFromEarlierPage(own) || this.projectRows(index).length === 0;
  }

  answerTo(index) {
    return this.ownAnswerStands(index) ? this.answers[index] : this.projectAnswer(index);
  }

  answered() {
    return this.cardsWhere((index) => this.answerTo(index).answer != null);
  }

  unanswered() {
    return this.cardsWhere((index) => this.answerTo(index).answer == null);
  }

  ownCount(answers = this.answers) {
    return Object.values(answers).filter(({ answer }) => answer != null).length;
  }

  /** The cards on which the project has another answer or note than this browser kept. */
  overruled() {
    return this.cardsWhere((index) => {
      const own = this.answers[index];
      if (own?.answer == null) return false;
      const standing = this.answerTo(index);
      return own.answer !== standing.answer || (Boolean(own.note) && own.note !== standing.note);
    });
  }

  /** The cards that differ from the file last saved from this page or, failing that, from the project. */
  unsaved() {
    const savedHere = this.saved && !this.isFromEarlierPage(this.saved);
    return this.cardsWhere((index) => {
      const filed = savedHere ? this.saved.answers[index] : this.projectAnswer(index);
      const now = this.answerTo(index);
      // A note without an answer has no row.
      return (now.answer != null || filed.answer != null) && !same(now, filed);
    });
  }

  /** Answers that were saved from an earlier page, and that the project lacks: never put there, or taken out. */
  unfiled() {
    if (!this.saved || !this.isFromEarlierPage(this.saved)) return [];
    return this.answered().filter((index) => this.saved.answers[index].answer != null && !this.projectRows(index).length);
  }

  record(index, changes) {
    const { answer, note } = this.answerTo(index);
    this.answers[index] = { answer, note, ...changes, read_at: this.work.read_at };
    this.keep();
  }

  restoreOverruled() {
    for (const index of this.overruled()) this.record(index, this.answers[index]);
  }

  clear() {
    this.cleared = { ...this.cleared, ...this.answers };
    this.answers = {};
    this.keep();
  }

  undoClear() {
    this.answers = { ...this.cleared, ...this.answers };
    this.cleared = {};
    this.keep();
  }

  /** Only answers that have no name yet are ever handed to another. */
  takeOver(nameless) {
    Object.assign(this.answers, nameless.answers);
    this.at = nameless.at;
    this.keep();
    store.write(nameless.key, null);
  }

  /** The rows of the file. A card that this person left alone keeps the project's. */
  rows() {
    const { cards, fields, fixed } = this.work;
    const rows = this.answered().flatMap((index) => {
      if (!this.ownAnswerStands(index)) return this.projectRows(index);
      const { answer, note } = this.answers[index];
      return { ...cards[index].row, [fields.answer]: answer, [fields.person]: this.name, note };
    });
    return rows.map((row) => ({ ...row, ...fixed }));
  }

  /** To save is to accept the project's answers where they stand. */
  markSaved() {
    for (const index of this.overruled()) delete this.answers[index];
    const answers = this.work.cards.map((_, index) => this.answerTo(index));
    this.saved = { answers, read_at: this.work.read_at };
    this.keep();
  }
}

Object.assign(recjudge, { Progress, store, moveSharedRecord });
