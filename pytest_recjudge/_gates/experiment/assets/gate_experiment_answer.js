// The answer to an experiment, for one treatment: its goal, its cost, who was hit, and three feeds to open.

const { h, facts, number, signed, requestLink, verdictChip } = recjudge;
const { joined, checkName } = recjudge.checks;
const { whoWasHit, feedLinks, digitsOf } = recjudge.diagnosis;

const FEEDS = 3;

/** 'diversity 1.97 → 1.45 (−0.52, from −0.70 to −0.34)'. */
function movement(check) {
  const digits = digitsOf(check);
  const { value, low, high } = check.difference;
  const interval = low == null ? "" : `; ${signed(low, digits)} to ${signed(high, digits)}`;
  let name = check.dimension;
  if (check.family === "facts") name = checkName(check);
  else if (check.measure !== "mean") name += `: ${checkName(check).toLowerCase()}`;
  else if (check.slice != null) name += ` in ${check.slice}`;
  const figures = ` ${number(check.before, digits)} → ${number(check.after, digits)} `;
  return h("div.movement", h("b", name), figures, h("span.muted", `(${signed(value, digits)}${interval})`));
}

function goal(treatment) {
  if (treatment.goal === "none") return h("span.muted", "None was set.");
  const goals = treatment.dimensions.filter((one) => one.kind === "goal" && one.checks.length);
  return [verdictChip({ verdict: treatment.goal }), goals.map((one) => movement(one.checks[0]))];
}

/** For each dimension, guardrail and fact that has the basics' verdict, the first check that gave it. */
function deciding(treatment) {
  const basics = treatment.dimensions.filter((one) => one.kind === "basic");
  const ofDimensions = basics.flatMap((one) => [...one.checks, ...(one.further_checks ?? [])]);
  const checks = [...ofDimensions, ...(treatment.guardrails ?? []), ...(treatment.facts ?? [])];
  const counted = checks.filter((check) => check.verdict === treatment.basic && (check.required || check.verdict === "regressed"));
  return [...Map.groupBy(counted, (check) => check.dimension).values()].map(([first]) => first);
}

function cost(treatment) {
  if (treatment.basic === "none") return h("span.muted", "No basic dimension was tested.");
  return [verdictChip({ verdict: treatment.basic }), deciding(treatment).map(movement)];
}

/** Of the group that was hit hardest; else those that show the cost; else those that show the goal. */
function feeds(gate, treatment) {
  const [group] = treatment.diagnosis?.groups ?? [];
  if (group) return [feedLinks(gate, group, group.feeds.slice(0, FEEDS)), h("span.muted", ` · the group's worst on ${group.effects[0].name}`)];
  const [check] = treatment.basic === "regressed" ? deciding(treatment) : [];
  const effect = treatment.dimensions.find((one) => (check ? one.dimension === check.dimension : one.cases.length));
  const cases = check?.cases?.length ? check.cases : effect?.cases;
  if (!cases?.length) return null;
  const links = cases.slice(0, FEEDS).map((id) => requestLink(gate, id, { dimension: effect?.dimension }));
  return [joined(links), h("span.muted", ` · where ${(check ?? effect).dimension} moved most`)];
}

/** `n` is the gate's number in the report. */
function experimentAnswer(gate, n, treatment) {
  const answer = facts([
    ["Goal", goal(treatment)],
    ["Cost", cost(treatment)],
    ["Who was hit", treatment.diagnosis && whoWasHit(n, treatment.diagnosis, treatment.arm)],
    ["Feeds to open", feeds(gate, treatment)],
  ]);
  answer.classList.add("answer");
  return answer;
}

Object.assign(recjudge, { experimentAnswer });
