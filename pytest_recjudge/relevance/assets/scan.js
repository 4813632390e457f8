// The search box: it keeps the results that hold every word typed, and highlights those words.

const box = document.querySelector("#search");
const results = [...document.querySelectorAll(".result")];
const texts = new Map(results.map((result) => [result, plain(result.innerText)]));

// Each character stays one character, so that a place in the result is a place in the text.
function plain(text) {
  return text.replaceAll("İ", "i").toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}

function* places(result, words) {
  const walker = document.createTreeWalker(result, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const text = plain(node.data);
    for (const word of words) {
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
        yield new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length });
      }
    }
  }
}

function search() {
  const words = plain(box.value).split(/\s+/).filter(Boolean);
  const searching = words.length > 0;
  for (const result of results) {
    result.hidden = !words.every((word) => texts.get(result).includes(word));
  }
  for (const group of document.querySelectorAll("main > section, section > div.card, #contents")) {
    group.hidden = searching && !group.querySelector(".result:not([hidden])");
  }
  const shown = results.filter((result) => !result.hidden);
  document.querySelector("#matches").textContent = searching ? `${shown.length} of ${results.length} results` : "";
  if (!CSS.highlights) return;
  const highlight = new Highlight();
  for (const result of shown) {
    for (const range of places(result, words)) highlight.add(range);
  }
  CSS.highlights.set("search", highlight);
}

box.addEventListener("input", search);
