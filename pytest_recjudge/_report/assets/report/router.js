// Shows the page that the address names. It runs last, when every page has added itself to `recjudge.pages`.

const { h, fill, load, card, onKeys, pages, readAddress, findView, viewHref } = recjudge;

const NEEDS_A_VIEW = new Set(["scores", "requests", "request"]);
const TAB_OF = { request: "requests", gate: "overview" };
const stage = document.getElementById("stage");
const overview = document.getElementById("overview");
let shown = null;

const notFound = (what) => card("Not in this report", h("p", `It holds no such ${what}. `, h("a", { href: "#/" }, "See the overview.")));

function markTabs(name, view) {
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.page === (TAB_OF[name] ?? name) ? "page" : null;
    if (view && NEEDS_A_VIEW.has(tab.dataset.page)) tab.href = viewHref(tab.dataset.page, view);
  }
}

async function build(name, parameters, view) {
  if (name === "overview") return null;
  if (!Object.hasOwn(pages, name)) return notFound("page");
  if (NEEDS_A_VIEW.has(name) && !view) return notFound("set or run");
  return (await pages[name](parameters, view)) ?? notFound(name);
}

async function route() {
  const address = location.hash;
  if (recjudge.closePanelOver(address)) return;
  const { page: name, parameters } = readAddress(address);
  const view = findView(parameters);
  const content = await build(name, parameters, view);
  if (address !== location.hash) return;
  overview.hidden = name !== "overview";
  fill(stage, content);
  markTabs(name, parameters.set && view);
  if (shown !== null) {
    scrollTo(0, 0);
    (overview.hidden ? stage : overview).focus({ preventScroll: true });
  }
  shown = name;
  stage.querySelector("[data-scroll-to]")?.scrollIntoView();
  stage.querySelector("[data-open]")?.click();
}

/** Move the focus through a table's requests, or step to the neighbouring request. */
function step(by) {
  if (shown === "request") return stage.querySelector(by > 0 ? "[rel=next]" : "[rel=prev]")?.click();
  const links = [...stage.querySelectorAll("a.request")];
  links[Math.max(0, links.indexOf(document.activeElement) + by)]?.focus();
}

function search() {
  const field = stage.querySelector("[type=search]");
  if (field) field.focus();
  else document.querySelector("nav [data-page=requests]")?.click();
}

recjudge.report = await load("report");
fill(document.getElementById("changes"), await recjudge.changes());
onKeys({ j: () => step(1), k: () => step(-1), "/": search });
addEventListener("hashchange", route);
await route();
