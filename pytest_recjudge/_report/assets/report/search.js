// Searching the requests, and showing what matched.

const { h, load, whole } = recjudge;

const MATCHES_SHOWN = 3;

const termsOf = (query) => (query ?? "").toLowerCase().split(/\s+/).filter(Boolean);

/** The rows that hold every term. Each gains `searched`: for each kind of field, its values, one a line. */
async function search(rows, view, query) {
  const terms = termsOf(query);
  if (!terms.length) return rows;
  const fields = await load(`search-${view.index}`);
  const found = [];
  for (const [index, row] of rows.entries()) {
    const text = Object.values(fields[index]).join("\n").toLowerCase();
    if (terms.every((term) => text.includes(term))) found.push({ ...row, searched: fields[index] });
  }
  return found;
}

function marked(value, terms) {
  const escaped = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  // A split on a captured pattern puts the matches at the odd places.
  const parts = value.split(new RegExp(`(${escaped.join("|")})`, "i"));
  return parts.map((part, index) => (index % 2 ? h("mark", part) : part));
}

/** The values that the search found in a row, those with the most terms first. */
function matchesCell(row, query) {
  const terms = termsOf(query);
  const matches = [];
  for (const [kind, values] of Object.entries(row.searched)) {
    for (const value of values.split("\n")) {
      const hits = terms.filter((term) => value.toLowerCase().includes(term)).length;
      if (hits) matches.push({ kind, value, hits });
    }
  }
  matches.sort((a, b) => b.hits - a.hits);
  const line = ({ kind, value }) => h("div", h("span.muted", `${kind} `), marked(value, terms));
  const more = matches.length - MATCHES_SHOWN;
  return h("td.matches.small", matches.slice(0, MATCHES_SHOWN).map(line), more > 0 && h("div.muted", `and ${whole(more)} more`));
}

Object.assign(recjudge, { search, matchesCell });
