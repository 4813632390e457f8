// Simulated users: two recommenders round by round, one user's session, and the three checks of the simulator.

const { h, fill, card, table, number, signed, whole, count, words, disclosure, gateViews } = recjudge;
const { lineChart, intervalChart, distributionChart, requestHref, select } = recjudge;

const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));
const share = (value) => (value == null ? "n/a" : `${number(100 * value, 1)}%`);
const signedShare = (value) => (value > 0 ? "+" : "") + share(value);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const reach = ({ low, high }, format) => low != null && h("span.muted", ` (${format(low)} to ${format(high)})`);

const BY_ROUND = {
  clicks: ["Clicks", "For each user who began. One who has left clicks nothing."],
  session_length: ["Session length", "The share of users who are still there."],
  diversity: ["Diversity", "The chance that two items of a list differ in category, for users who are still there."],
  repetition: ["Repetition", "How familiar the list's categories feel, for users who are still there."],
};
const ACTIONS = { click: ["good", "click"], dislike: ["bad", "dislike"], skip: ["plain", "skip"] };

function totals({ names, totals, verdicts }) {
  const paired = names.length > 1;
  const tones = { regressed: "bad", held: "plain" };
  const row = ([name, { candidate, baseline, difference }]) => [
    words(name),
    [number(candidate.value), reach(candidate, number)],
    ...(paired ? [[number(baseline.value), reach(baseline, number)], [signed(difference.value), reach(difference, signed)]] : []),
    verdicts[name] && h(`span.chip.${tones[verdicts[name]] ?? "warn"}`, verdicts[name]),
  ];
  const headings = ["", ...numeric(...names, ...(paired ? ["Difference"] : [])), ""];
  return card("Whole sessions, with 95% intervals", table(headings, Object.entries(totals).map(row)));
}

/** The interval of a few users can reach past what the figure can be. */
function possible(name, point) {
  const most = ["session_length", "diversity", "repetition"].includes(name) ? 1 : Infinity;
  return point.low == null || name.endsWith(" score") ? point : { ...point, low: Math.max(0, point.low), high: Math.min(most, point.high) };
}

function rounds({ names, by_round }) {
  const box = h("div.columns");
  const chart = ([name, contrasts], view) => {
    const [heading, meaning] = BY_ROUND[name] ?? [capital(words(name)), null];
    const series =
      view === "difference"
        ? [{ name: `${names[0]} less ${names[1]}`, points: contrasts.map((one) => one.difference) }]
        : names.map((label, side) => ({ name: label, points: contrasts.map((one) => possible(name, side ? one.baseline : one.candidate)) }));
    const steps = contrasts.map((_, index) => index + 1);
    return card(`${heading} by round`, meaning && h("p.small.muted", meaning), lineChart(steps, series, { axis: "round", include: [0] }));
  };
  const show = (view) => fill(box, Object.entries(by_round).map((entry) => chart(entry, view)));
  const views = [["sides", "Each recommender"], ["difference", "Paired difference"]];
  return [names.length > 1 && h("div.toolbar", select("What to plot", views, "sides", show)), show("sides")];
}

function oneList(data, side, session, index) {
  const played = session.rounds[index];
  const heading = h("h3", data.names[side], " ", h("span.muted.subtitle", `${count(session.clicks, "click")} in ${count(session.rounds.length, "round")}`));
  if (!played) {
    const gone = session.lost ? h("p.notice.bad", `The session broke off: ${session.lost}`) : h("p.muted", `Left after round ${session.rounds.length}.`);
    return h("div", heading, gone);
  }
  const row = ([item, appeal, chance, action], position) => {
    const [[title, category], [tone, label]] = [data.items[item], ACTIONS[action]];
    return [position + 1, [title, h("div.small.muted", category)], number(appeal), share(chance), h(`span.chip.${tone}`, label)];
  };
  const address = requestHref(data.runs[side], played.case);
  const after = `Repetition ${number(played.repetition)} · fatigue ${number(played.fatigue)} · chance of leaving ${share(played.leave)}`;
  return h(
    "div",
    heading,
    table(["#", "Item", ...numeric("Appeal", "Chance of a click"), "Action"], played.slots.map(row)),
    h("p.small.muted", after, played.left && [" · ", h("strong", "left")], address && [" · ", h("a", { href: address }, "The judge's reasons")]),
  );
}

function stepper(data) {
  let [user, index] = [data.traces[0], 0];
  const [about, place, lists] = [h("p.muted"), h("strong", { "aria-live": "polite" }), h("div.columns.roomy")];
  const back = h("button", { onclick: () => show(index - 1) }, "← Earlier");
  const on = h("button", { onclick: () => show(index + 1) }, "Later →");
  function show(next) {
    const length = Math.max(...user.sides.map((session) => session.rounds.length + (session.lost ? 1 : 0)));
    index = next;
    [back.disabled, on.disabled] = [index === 0, index === length - 1];
    fill(about, user.about);
    fill(place, `Round ${index + 1} of ${length}`);
    fill(lists, user.sides.map((session, side) => oneList(data, side, session, index)));
  }
  const label = (trace) => `${trace.id}: ${trace.sides.map((session) => (session.lost ? "lost" : session.clicks)).join(" against ")} clicks`;
  const picker = select("User", data.traces.map((trace, n) => [n, label(trace)]), 0, (n) => ((user = data.traces[n]), show(0)));
  const cut = data.traces.length < data.sessions && h("p.small.muted", `The first ${whole(data.traces.length)} of ${whole(data.sessions)} sessions, worst first.`);
  show(0);
  return card("One user's rounds", h("div.toolbar", picker, back, place, on), about, lists, cut);
}

function parameters(data) {
  const row = ([name, one]) => [name, number(one.value), one.assumed ? "" : number(one.standard_error), one.assumed ? `assumed: ${one.assumed}` : "fitted"];
  return disclosure("The behaviour model", () => card(null, table(["Parameter", ...numeric("Value", "Standard error"), "Origin"], Object.entries(data.parameters).map(row))));
}

gateViews.simulation = ({ data }) => [data.users > 0 && [totals(data), rounds(data)], stepper(data), parameters(data)];

function loggedAndSimulated(steps, logged, simulated, axis) {
  const series = Object.entries({ logged, simulated }).map(([name, values]) => ({ name, points: values.map((value) => ({ value })) }));
  return lineChart(steps, series, { axis, include: [0], format: (value) => number(value, 3) });
}

gateViews.simulated_actions = ({ data }) =>
  Object.entries(data.actions).map(([outcome, predictors]) => {
    const [named, { bins }] = [Object.entries(predictors), predictors.simulator];
    const aucs = intervalChart(named.map(([label, one]) => ({ label, ...one.auc })), { reference: 0.5, axis: "AUC, 95% intervals" });
    const errors = named.map(([name, one]) => [name, number(one.brier, 4), number(one.calibration_error, 3)]);
    const curve = loggedAndSimulated(bins.map((_, n) => n + 1), bins.map((bin) => bin[1]), bins.map((bin) => bin[0]), "group, least likely first");
    return card(
      [capital(outcome), " ", h("span.muted.subtitle", count(data.rows[outcome], "logged chance"))],
      h("div.columns.roomy", h("div", aucs, table(["", ...numeric("Brier score", "Calibration error")], errors)), curve),
    );
  });

gateViews.simulated_population = ({ data }) => {
  const rates = Object.entries(data.rates).map(([name, one]) => [`${name} rate`, share(one.logged), share(one.simulated), [signedShare(one.bias.value), reach(one.bias, signedShare)]]);
  rates.push(["clicks per user", number(data.clicks_per_user.logged), number(data.clicks_per_user.simulated), ""]);
  rates.push(["drift a round", "", "", [signedShare(data.drift.value), reach(data.drift, signedShare)]]);
  const column = (name) => data.by_round.map((one) => one[name]);
  const drift = data.by_round.length > 1 && card("Click rate by round", loggedAndSimulated(column("round"), column("logged"), column("simulated"), "round"));
  const shape = ([name, { labels, logged, simulated, distance, by_chance, n }]) =>
    card(
      capital(name),
      h("p.small.muted", `${share(distance)} is misplaced; sampling alone would give about ${share(by_chance)}.`),
      distributionChart(labels, Object.entries({ logged, simulated }).map(([name, shares]) => ({ name, counts: shares.map((part) => Math.round(part * n)) }))),
    );
  return [card("Rates", table(["", ...numeric("Logged", "Simulated", "Bias")], rates)), h("div.columns", drift, Object.entries(data.shapes).map(shape))];
};

gateViews.simulated_direction = ({ data }) => {
  const tones = { right: "good", wrong: "bad", none: "warn" };
  const rows = data.experiments.map(({ name, pick, difference }) => ({ label: name, note: `pick: ${pick}`, tone: tones[pick], ...difference }));
  return card("Past experiments", intervalChart(rows, { format: signed, axis: `${words(data.metric)}: real winner less loser` }));
};
