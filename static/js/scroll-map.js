// Beside a very long picture in the viewer, a bar shows which part is in view, and which one matched.

const map = document.querySelector("#viewer .scroll-map");
const pane = document.querySelector("#viewer .pane");
const [seen, matched] = map.children;
let isWide;

function span(bar, from, to) {
  bar.style.setProperty("--from", `${100 * from}%`);
  bar.style.setProperty("--length", `${100 * (to - from)}%`);
}

function showSeen() {
  const [start, shown, whole] = isWide ? [pane.scrollLeft, pane.clientWidth, pane.scrollWidth] : [pane.scrollTop, pane.clientHeight, pane.scrollHeight];
  span(seen, start / whole, (start + shown) / whole);
}

/** `region` is the part that matched, if one did. */
export function showScrollMap(card, region) {
  map.hidden = !card.dataset.tile;
  isWide = map.classList.toggle("across", card.dataset.aspect > 1);
  matched.hidden = !region;
  if (region) span(matched, ...(isWide ? [region[0], region[2]] : [region[1], region[3]]));
  showSeen();
}

pane.addEventListener("scroll", showSeen);
new ResizeObserver(showSeen).observe(pane);
