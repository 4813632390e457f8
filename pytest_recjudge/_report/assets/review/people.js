// The first screen. No card is shown without a name, so no answer is ever taken for another person's.

const { h, card, say, Progress, isSameName } = recjudge;

recjudge.askName = (work, continueAs) => {
  const names = Progress.names(work);
  const field = h("input", { placeholder: say.yourName, "aria-label": say.yourName, autocomplete: "off", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = field.value.trim();
    if (typed) continueAs(names.find((name) => isSameName(name, typed)) ?? typed);
  };
  const offer = (name) => {
    const answered = new Progress(work, name).answered().length;
    return h("button", { type: "button", onclick: () => continueAs(name) }, say.continueAs(name, answered));
  };
  return card(
    say.who[work.mode],
    h("p.muted", say.ownFile),
    h("form.toolbar", { onsubmit }, field, h("button.primary", say.start)),
    names.length > 0 && h("div.toolbar", names.map(offer)),
  );
};
