// Searching the requests, and showing what matched.

const { h, load, whole } = recjudge;

const MATCHES_SHOWN = 3;

/** Without case, and with full-width letters and digits as the ordinary ones. */
const folded = (text) => text.normalize("NFKD").toLowerCase().replaceAll("ς", "σ");
const termsOf = (query) => folded(query ?? "").split(/\s+/).filter(Boolean);

/** The rows that hold every term. Each gains `searched`: for each kind of field, its values, one a line. */
async function search(rows, view, query) {
  const terms = termsOf(query);
  if (!terms.length) return rows;
  const fields = await load(`search-${view.index}`);
  const found = [];
  for (const [index, row] of rows.entries()) {
    const text = folded(Object.values(fields[index]).join("\n"));
    if (terms.every((term) => text.includes(term))) found.push({ ...row, searched: fields[index] });
  }
  return found;
}

/** A match is found in the folded text, and marked in the text as it was written. */
function marked(value, terms) {
  const characters = [...value];
  const origins = characters.flatMap((character, index) => Array(folded(character).length).fill(index));
  const escaped = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = [];
  let done = 0;
  for (const match of characters.map(folded).join("").matchAll(new RegExp(escaped.join("|"), "g"))) {
    const [start, end] = [Math.max(done, origins[match.index]), origins[match.index + match[0].length - 1] + 1];
    parts.push(characters.slice(done, start).join(""), h("mark", characters.slice(start, end).join("")));
    done = end;
  }
  return [parts, characters.slice(done).join("")];
}

/** The values that the search found in a row, those with the most terms first. */
function matchesCell(row, query) {
  const terms = termsOf(query);
  const matches = [];
  for (const [kind, values] of Object.entries(row.searched)) {
    for (const value of values.split("\n")) {
      const hits = terms.filter((term) => folded(value).includes(term)).length;
      if (hits) matches.push({ kind, value, hits });
    }
  }
  matches.sort((a, b) => b.hits - a.hits);
  const line = ({ kind, value }) => h("div", h("span.muted", `${kind} `), marked(value, terms));
  const more = matches.length - MATCHES_SHOWN;
  return h("td.matches.small", matches.slice(0, MATCHES_SHOWN).map(line), more > 0 && h("div.muted", `and ${whole(more)} more`));
}

Object.assign(recjudge, { search, matchesCell });
