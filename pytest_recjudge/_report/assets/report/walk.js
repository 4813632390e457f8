// Previous and Next on a request's page. They follow the list that the reader came from.

const { whole, viewHref, readAddress, findView } = recjudge;

const BACK_NAMES = { overview: "Overview", gate: "The gate" };

/** { ids, addressAt(index), back: { name, address }, at } */
let walk = null;

function tableWalk(rows, view, state) {
  const ids = rows.map((row) => row.id);
  return {
    ids,
    addressAt: (index) => viewHref("request", view, { id: ids[index], dimension: state.dimension }),
    back: { name: "Requests", address: viewHref("requests", view, state) },
  };
}

/** The table of requests, as it is filtered and sorted. */
function walkThrough(rows, view, state) {
  walk = tableWalk(rows, view, state);
}

/** Any other list of links to requests, such as a gate's "Fell most". */
function followLinks(event) {
  const selector = 'a[href^="#/request?"]';
  const link = event.target.closest(selector);
  const name = BACK_NAMES[readAddress(location.hash).page];
  if (!link || !name) return;
  const list = link.closest("table, ol, ul, article, section, main");
  const addresses = [...list.querySelectorAll(selector)].map((one) => one.getAttribute("href"));
  walk = {
    ids: addresses.map((address) => readAddress(address).parameters.id),
    addressAt: (index) => addresses[index],
    back: { name, address: location.hash || "#/" },
  };
}

/** A list may name one request twice, for two of its items, so the whole address is tried first. */
function placeOf(id) {
  if (!walk) return -1;
  const exact = walk.ids.findIndex((one, index) => one === id && walk.addressAt(index) === location.hash);
  if (exact >= 0) return exact;
  return walk.ids[walk.at] === id ? walk.at : walk.ids.indexOf(id);
}

function isInWalk(id, view) {
  const at = placeOf(id);
  return at >= 0 && findView(readAddress(walk.addressAt(at)).parameters) === view;
}

/** The way back and the neighbours of a request. One that was reached from no list has those of the whole set. */
function walkFrom(id, rows, view, dimension) {
  if (!isInWalk(id, view)) walk = tableWalk(rows, view, { dimension });
  const at = placeOf(id);
  walk.at = at;
  return {
    back: walk.back,
    place: `${whole(at + 1)} of ${whole(walk.ids.length)}`,
    previous: at > 0 && walk.addressAt(at - 1),
    next: at + 1 < walk.ids.length && walk.addressAt(at + 1),
  };
}

document.addEventListener("click", followLinks);
Object.assign(recjudge, { walkThrough, walkFrom });
