// What every page shares. Each later script takes what it needs from `recjudge`, and adds its own names to it.

const SVG_TAGS = new Set(["svg", "g", "line", "circle", "rect", "text", "title"]);
// Control characters other than tab and line ends, and the marks that reverse the direction of text.
const UNPRINTABLE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
// What a row can hold on a phone.
const PHONE_COLUMNS = 3;
const PHONE_CHARACTERS = 30;

function visible(text) {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** Replace an element's children. Strings and numbers become text, never markup; null and booleans are left out. */
function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child != null && typeof child !== "boolean");
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : visible(String(child)))));
  return element;
}

/** An element: h("a.chip.bad", { href, onclick }, "text", child). The attributes may be left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes.filter(Boolean));
  return fill(element, children);
}

async function unpack(block) {
  if (block.type === "application/json") return JSON.parse(block.textContent);
  const binary = atob(block.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const loaded = new Map();

/** One entry of the page's data. */
function load(name) {
  if (!loaded.has(name)) loaded.set(name, unpack(document.getElementById(`data-${name}`)));
  return loaded.get(name);
}

// A recall of 0.004 is not 0.00.
const digitsFor = (value) => (Math.abs(value) > 5e-5 && Math.abs(value) < 0.01 ? 4 : 2);

/** As Python prints it. toFixed differs only on an exact tie, such as 1.125, which Python rounds to the even digit. */
function number(value, digits = digitsFor(value)) {
  if (value == null) return "n/a";
  let text = value.toFixed(digits);
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  if (isTie) {
    const places = { minimumFractionDigits: digits, maximumFractionDigits: digits };
    text = value.toLocaleString("en", { ...places, roundingMode: "halfEven", useGrouping: false });
  }
  return text.replace("-", "−");
}

const signed = (value, digits) => (value > 0 ? "+" : "") + number(value, digits);
const whole = (value) => (value == null ? "n/a" : value.toLocaleString("en"));
const count = (n, noun, plural = `${noun}s`) => `${whole(n)} ${n === 1 ? noun : plural}`;
const words = (name) => name.replaceAll("_", " ");

/** As Python prints it: only the whole is 100%, and only nothing is 0%. */
function percent(share) {
  if (share == null) return "n/a";
  const shown = share > 1e-9 && share < 1 - 1e-9 ? Math.min(Math.max(share, 0.001), 0.999) : share;
  return `${number(shown * 100, 1)}%`.replace(".0%", "%");
}

/** A heading is text, or { label, numeric: true }. On a phone, a wide table shows each row as a block. */
function table(headings, rows) {
  const labels = headings.map((heading) => heading.label ?? heading);
  const align = (column) => (headings[column]?.numeric ? ".numeric" : "");
  const cell = (content, column) => {
    const label = labels[column]?.textContent ?? labels[column];
    return h(`td${align(column)}`, { "data-label": label }, content);
  };
  const head = h("tr", labels.map((label, column) => h(`th${align(column)}`, { scope: "col" }, label)));
  const body = rows.map((row) => h("tr", row.map(cell)));
  const isLong = (row) => row.textContent.length > PHONE_CHARACTERS;
  const isWide = headings.length > PHONE_COLUMNS && [head, ...body].some(isLong);
  return h("div.scroll", h(isWide ? "table.stacks" : "table", h("thead", head), h("tbody", body)));
}

/** Names and values; a pair without a value is left out. */
function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== "");
  return h("dl.facts", known.map(([name, value]) => [h("dt", name), h("dd", value)]));
}

/** Any JSON value, laid out for reading. */
function structured(value) {
  if (value == null) return h("span.muted", "none");
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : String(+value.toPrecision(4));
  if (typeof value !== "object") return h("span.prose", String(value));
  if (!Object.keys(value).length) return h("span.muted", "empty");
  if (Array.isArray(value)) return h("ol.values", value.map((entry) => h("li", structured(entry))));
  return facts(Object.entries(value).map(([name, entry]) => [name, structured(entry)]));
}

/** An ordered list given as [name, values] columns, as the items.* evidence is. Its `images` are elements. */
function itemList(columns, nameOf = words) {
  const entry = (_, index) => {
    const { title, text, images, ...rest } = Object.fromEntries(columns.map(([name, values]) => [name, values[index]]));
    const fields = Object.entries(rest).filter(([, value]) => value != null);
    const field = ([name, value]) => h("span", h("span.muted", `${nameOf(name)} `), structured(value));
    return h("li", h("b.prose", title), images && h("div.pictures", images), h("div.fields", fields.map(field)), text && h("div.prose.muted", text));
  };
  return h("ol.item-list", columns[0][1].map(entry));
}

const card = (heading, ...children) => h("section.card", heading && h("h2", heading), children);

/** A <details> whose content is built when it is first opened. */
function disclosure(summary, build) {
  const details = h("details", h("summary", summary));
  details.addEventListener("toggle", () => details.append(h("div", build())), { once: true });
  return details;
}

/** Call `handlers[key]` for a key that is pressed outside a field. */
function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    // Caps Lock must not turn the keys off.
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!handlers[key]) return;
    event.preventDefault();
    handlers[key](event, key);
  });
}

document.getElementById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

window.recjudge = {
  ...{ h, fill, load, onKeys },
  ...{ number, signed, whole, percent, count, words },
  ...{ table, itemList, facts, structured, card, disclosure },
};
