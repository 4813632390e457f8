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
const isSameName = (one, other) => one.localeCompare(other, "en", { sensitivity: "accent" }) === 0;

class Progress {
  constructor(work, name) {
    this.work = work;
    this.name = name;
    this.key = keyPrefix(work) + name;
    const stored = store.read(this.key) ?? {};
    /** A card's index to { answer, note, read_at }. `read_at` is that of the page on which it was given. */
    this.answers = stored.answers ?? {};
    /** { answers, read_at } of the last file that was saved. */
    this.saved = stored.saved ?? null;
    /** The name of the file that this person saves. */
    this.file = stored.file ?? this.fileInProject() ?? this.newFile();
    /** The index of the card that is shown. */
    this.at = stored.at ?? this.unanswered()[0] ?? work.cards.length;
  }

  /** Everybody who has answers in this browser or on these cards, and the person for whom the page was written. */
  static names(work) {
    const prefix = keyPrefix(work);
    const keys = store.keys().filter((key) => key.startsWith(prefix));
    const here = keys.map((key) => key.slice(prefix.length)).filter((name) => new Progress(work, name).answered().length);
    const inProject = work.cards.flatMap(({ filed }) => filed.map(({ person }) => person));
    const names = [...new Set([...here, work.person, ...inProject])].filter(Boolean);
    return names.filter((name) => name === names.find((other) => isSameName(name, other)));
  }

  /** The file that this person saved from a page with these cards. The page holds its answers, so it may replace it. */
  fileInProject() {
    const files = this.work.cards.flatMap((_, index) => this.projectRows(index).map(({ file }) => file));
    return files.find((file) => file.includes(`-${this.work.id.slice(0, 6)}`) && file.endsWith(".csv"));
  }

  /** The random part keeps this file from replacing one that a namesake, or another browser, has saved. */
  newFile() {
    const name = this.name.replace(/[^\p{L}\p{M}\p{N}]+/gu, "_").slice(0, 40);
    const random = Math.random().toString(36).slice(2, 6);
    return `${this.work.file}-${name}-${this.work.id.slice(0, 6)}${random}.csv`;
  }

  keep() {
    const { at, answers, saved, file } = this;
    store.write(this.key, { at, answers, saved, file });
  }

  cardsWhere(test) {
    return [...this.work.cards.keys()].filter(test);
  }

  /** What the project holds from this person for a card, harshest first. */
  projectRows(index) {
    return this.work.cards[index].filed.filter(({ person }) => isSameName(person, this.name));
  }

  projectAnswer(index) {
    return this.projectRows(index)[0] ?? {};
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

  /** The cards whose answers go into this person's file: all but those that another file already holds. */
  toSave() {
    return this.answered().filter((index) => {
      const alike = this.projectRows(index).filter((row) => same(row, this.answerTo(index)));
      return alike.length === 0 || alike.some(({ file }) => file === this.file);
    });
  }

  /** The project's other files in which this person gave another answer. Saving does not change those. */
  contradictedFiles() {
    const differing = (index) => this.projectRows(index).filter(({ answer }) => answer !== this.answerTo(index).answer);
    const files = this.work.cards.flatMap((_, index) => differing(index).map(({ file }) => file));
    return [...new Set(files)].filter((file) => file !== this.file);
  }

  /** To save is to accept the project's answers where they stand. */
  markSaved() {
    for (const index of this.overruled()) delete this.answers[index];
    const answers = this.work.cards.map((_, index) => this.answerTo(index));
    this.saved = { answers, read_at: this.work.read_at };
    this.keep();
  }
}

Object.assign(recjudge, { Progress, store, isSameName });
