// In the viewer, the query laid over the picture that matches it.

const SIDE = 1000; // Of the layer, before it is transformed.
const viewer = document.getElementById("viewer");
const picture = viewer.querySelector("img");
const overlay = viewer.querySelector(".overlay");
const controls = viewer.querySelector(".overlay-controls");
const slider = controls.querySelector("input");
let match;

/** `size` has the proportions of the picture that is shown. Without a card, nothing is laid over it. */
export function showMatchOf(card, size) {
  match = card?.dataset.match && { ...JSON.parse(card.dataset.match), size };
  overlay.hidden = controls.hidden = !match;
  if (match) overlay.querySelector("div").style.backgroundImage = `url("${match.query}")`;
  place();
}

export function flip() {
  if (!match) return;
  slider.value = slider.value > 50 ? 0 : 100;
  place();
}

function place() {
  if (!match || !viewer.open) return;
  const scale = Math.min(picture.clientWidth / match.size[0], picture.clientHeight / match.size[1]);
  const [width, height] = match.size.map((length) => length * scale);
  Object.assign(overlay.style, { width: `${width}px`, height: `${height}px`, clipPath: `inset(0 ${100 - slider.value}% 0 0)` });

  const [[a, b, c], [d, e, f], [g, h, i]] = match.transform;
  const [left, top, right, bottom] = match.crop;
  const toCrop = new DOMMatrix().scale(1 / (right - left), 1 / (bottom - top)).translate(-left, -top).scale(1 / SIDE);
  const toPicture = new DOMMatrix([a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]);
  const layer = overlay.querySelector("div").style;
  layer.transform = new DOMMatrix().scale(width, height).multiply(toPicture).multiply(toCrop);
  layer.clipPath = `inset(${[top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ")})`;
}

slider.addEventListener("input", place);
controls.querySelector("button").onclick = flip;
new ResizeObserver(place).observe(picture);
