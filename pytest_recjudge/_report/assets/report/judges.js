// The judges that the result depends on.

const { h, card, facts, structured, number, whole, pages } = recjudge;

const seconds = (value) => (value < 1 ? `${number(value * 1000, 0)} ms` : `${number(value)} s`);

function usageFacts(usage) {
  const { calls, failed_calls, prompt_tokens, completion_tokens, cost, p50, p95, misses } = usage;
  const tokens = prompt_tokens == null ? "unknown" : `${whole(prompt_tokens)} in, ${whole(completion_tokens)} out`;
  const reasons = Object.entries(misses).map(([why, n]) => h("div", why, h("span.muted", ` (${whole(n)})`)));
  return [
    ["Calls", [whole(calls), failed_calls > 0 && [" ", h("span.chip.warn", `${whole(failed_calls)} failed`)]]],
    ["Cache hits", whole(usage.cache_hits)],
    ["Tokens", prompt_tokens === 0 ? null : tokens],
    ["Cost", cost == null ? "unknown" : `$${number(cost, 4)}`],
    ["Latency", p50 == null ? null : `median ${seconds(p50)}${p95 == null ? "" : `, p95 ${seconds(p95)}`}`],
    ["Why it was asked", reasons.length ? reasons : null],
  ];
}

function judgeCard(judge) {
  const scored = Object.entries(judge.scored).map(([run, names]) => h("div", `${run}: `, h("span.muted", names.join(", "))));
  const parameters = judge.usage?.parameters ?? judge.params;
  return card(
    [judge.name, " ", h("span.chip", judge.backend)],
    facts([
      ["Model", judge.model],
      ["Endpoint", judge.api_base],
      ["Parameters", Object.keys(parameters).length ? structured(parameters) : null],
      ["Repeats", judge.repeats > 1 ? judge.repeats : null],
      ["Items a call", judge.pack > 1 ? judge.pack : null],
      ["Fingerprint", h("code", judge.fingerprint)],
      ["Scored", scored.length ? scored : null],
      ...(judge.usage ? usageFacts(judge.usage) : [["Calls", "none for this report; its scores were recorded"]]),
    ]),
  );
}

pages.judges = () => {
  const { judges } = recjudge.report;
  const lead = judges.length ? "The scores in this report depend on these." : "No score in this report came from a judge.";
  return [h("h1", "Judges"), h("p.muted", lead), h("div.columns", judges.map(judgeCard))];
};
