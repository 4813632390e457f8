// A comparing gate's checks. Their words, figures and colours come with them.

const { h } = recjudge;

/** The change and its interval, on an axis of its own. The shaded side is harm past the margin. */
function plot({ difference, margin, worse }) {
  const ends = [difference.low, difference.high];
  const reach = 1.15 * Math.max(...[margin, difference.value, ...ends].map(Math.abs)) || 1;
  const at = (value) => `${50 + (50 * value) / reach}%`;
  const harm = { x: worse > 0 ? at(margin) : 0, width: `${50 - (50 * margin) / reach}%`, height: "100%" };
  return h(
    "svg",
    { "aria-hidden": "true" },
    h("rect", harm),
    h("line.reference", { x1: "50%", x2: "50%", y2: "100%" }),
    !ends.includes(null) && h("line.interval", { x1: at(ends[0]), x2: at(ends[1]), y1: "50%", y2: "50%" }),
    h("circle", { cx: at(difference.value), cy: "50%", r: 4.5 }),
  );
}

/** `linkOf(check)` may give the address of its requests. */
function checkRows(checks, linkOf = () => null) {
  const row = (check) => {
    const { text } = check;
    const address = linkOf(check);
    return h(
      `div.check.${check.tone}`,
      h("div.name", address ? h("a", { href: address }, text.subject) : text.subject, " ", h("span.chip", text.verdict)),
      h("div.figures", h("span", `${text.before} → ${text.after}`), " ", h("strong.toned", text.change)),
      h("small.muted", `margin ${text.margin}`, text.users && ` · ${text.users} users`),
      plot(check),
    );
  };
  return h("figure.checks", checks.map(row));
}

Object.assign(recjudge, { checkRows });
