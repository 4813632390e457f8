// Simulated users: two recommenders round by round, one user's session, and the three checks of the simulator.

const { h, fill, card, table, number, signed, whole, count, words, disclosure, gateViews, gateSummaries } = recjudge;
const { lineChart, intervalChart, distributionChart, href, amendAddress, findView, requestHref, select } = recjudge;

const numeric = (...labels) => labels.map((label) => ({ label, numeric: true }));
const share = (value) => (value == null ? "n/a" : `${number(100 * value, 1)}%`);
const signedShare = (value) => (value > 0 ? "+" : "") + share(value);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const reach = ({ low, high }, format) => low != null && h("div.small.muted", `${format(low)} to ${format(high)}`);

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
  const cell = (estimate, format) => [format(estimate.value), reach(estimate, format)];
  const row = ([name, { candidate, baseline, difference }]) => {
    const verdict = verdicts[name] && h(`span.chip.${tones[verdicts[name]] ?? "warn"}`, verdicts[name]);
    const cells = [[words(name), " ", verdict], cell(candidate, number)];
    return paired ? [...cells, cell(baseline, number), cell(difference, signed)] : cells;
  };
  const columns = paired ? [...names, "Difference"] : names;
  return card("Whole sessions, with 95% intervals", table(["", ...numeric(...columns)], Object.entries(totals).map(row)));
}

/** The ends of what a figure can be. One that it lacks is null. */
function limitsOf(name, data) {
  if (["session_length", "diversity", "repetition"].includes(name)) return [0, 1];
  if (!name.endsWith(" score")) return [0, null];
  const dimension = findView(data.runs[0])?.dimensions.find((one) => `${one.name} score` === name);
  return [dimension?.low, dimension?.high];
}

function roundChart(name, contrasts, data, plot) {
  const { names } = data;
  const steps = contrasts.map((_, index) => index + 1);
  const [low, high] = limitsOf(name, data);
  if (plot === "difference") {
    const series = [{ name: `${names[0]} less ${names[1]}`, points: contrasts.map((one) => one.difference) }];
    const limits = low == null || high == null ? [] : [low - high, high - low];
    return lineChart(steps, series, { axis: "round", include: [0], limits });
  }
  const sides = ["candidate", "baseline"];
  const series = names.map((label, side) => ({ name: label, points: contrasts.map((one) => one[sides[side]]) }));
  return lineChart(steps, series, { axis: "round", include: [low], limits: [low, high] });
}

function rounds(data, parameters) {
  const box = h("div.columns");
  function show(plot) {
    const chartCard = ([name, contrasts]) => {
      const [heading, meaning] = BY_ROUND[name] ?? [capital(words(name)), null];
      return card(`${heading} by round`, meaning && h("p.small.muted", meaning), roundChart(name, contrasts, data, plot));
    };
    fill(box, Object.entries(data.by_round).map(chartCard));
  }
  function choose(plot) {
    amendAddress({ plot });
    show(plot);
  }
  const plots = [["sides", "Each recommender"], ["difference", "Paired difference"]];
  show(parameters.plot);
  return [data.names.length > 1 && h("div.toolbar", select("What to plot", plots, parameters.plot, choose)), box];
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
    return [[h("span.muted", `${position + 1}. `), title, h("div.small.muted", category)], number(appeal), share(chance), h(`span.chip.${tone}`, label)];
  };
  const address = requestHref(data.runs[side], played.case);
  const after = `Repetition ${number(played.repetition)} · fatigue ${number(played.fatigue)} · chance of leaving ${share(played.leave)}`;
  return h(
    "div",
    heading,
    table(["Item", ...numeric("Appeal", "Chance of a click"), "Action"], played.slots.map(row)),
    h("p.small.muted", after, played.left && [" · ", h("strong", "left")], address && [" · ", h("a", { href: address }, "The judge's reasons")]),
  );
}

const roundsOf = (trace) => Math.max(...trace.sides.map((session) => session.rounds.length + (session.lost ? 1 : 0)));

/** The address holds the user and the round. */
function stepper(data, parameters) {
  const traceOf = (id) => data.traces.find((trace) => trace.id === id) ?? data.traces[0];
  let user = traceOf(parameters.user);
  let round = Math.max(1, Math.min(roundsOf(user), parseInt(parameters.round) || 1));
  const [about, place, lists] = [h("p.muted"), h("strong", { "aria-live": "polite" }), h("div.columns.roomy")];
  const back = h("button", { onclick: () => go(user, round - 1) }, "← Earlier");
  const on = h("button", { onclick: () => go(user, round + 1) }, "Later →");

  function draw() {
    back.disabled = round === 1;
    on.disabled = round === roundsOf(user);
    fill(about, user.about);
    fill(place, `Round ${round} of ${roundsOf(user)}`);
    fill(lists, user.sides.map((session, side) => oneList(data, side, session, round - 1)));
  }

  function go(toUser, toRound) {
    user = toUser;
    round = toRound;
    amendAddress({ user: user.id, round });
    draw();
  }

  const label = (trace) => `${trace.id}: ${trace.sides.map((session) => (session.lost ? "lost" : session.clicks)).join(" against ")} clicks`;
  const picker = select("User", data.traces.map((trace) => [trace.id, label(trace)]), user.id, (id) => go(traceOf(id), 1));
  const cut = data.traces.length < data.sessions && h("p.small.muted", `The first ${whole(data.traces.length)} of ${whole(data.sessions)} sessions, worst first.`);
  const section = card("One user's rounds", h("div.toolbar", picker, back, place, on), about, lists, cut);
  section.toggleAttribute("data-scroll-to", "user" in parameters);
  draw();
  return section;
}

function behaviourModel(data) {
  const row = ([name, one]) => [name, number(one.value), one.assumed ? "" : number(one.standard_error), one.assumed ? `assumed: ${one.assumed}` : "fitted"];
  return disclosure("The behaviour model", () => card(null, table(["Parameter", ...numeric("Value", "Standard error"), "Origin"], Object.entries(data.parameters).map(row))));
}

gateViews.simulation = ({ data }, parameters) => [
  data.users > 0 && [totals(data), rounds(data, parameters)],
  stepper(data, parameters),
  behaviourModel(data),
];

// A mean over all rounds favours the recommender whose unhappy users left early, so the first screen gives sessions.
gateSummaries.simulation = ({ data }, n) => {
  const content = totals(data);
  content.append(h("p.onward", h("a", { href: href("gate", { n }) }, "Round by round →")));
  const pooling = "These are means over all rounds, in which users who stayed count for more. The gate's page counts each session once.";
  return { content, runs: data.runs, pooling };
};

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
