// The part of each result that matches: its outline, and the switch that shows only that part.

import { element, on } from "./api.js";
import { onKeys } from "./keys.js";
import { rememberView } from "./memory.js";

const MARGIN = 1.25;
const LEAST_PIXELS = 48; // Fewer show nothing but blur.
const root = document.documentElement;
const numbers = (text) => text?.split(",").map(Number);

/** As [left, top, right, bottom], in fractions; or undefined. */
export const regionOf = (card) => numbers(card.dataset.region);
export const pixelsOf = (card) => numbers(card.dataset.pixels);
export const showsParts = () => root.hasAttribute("data-parts");

/** The `points` of a polygon around a region, in the pixels of a card's picture. */
export function cornersOf(card, [left, top, right, bottom]) {
  const [width, height] = pixelsOf(card);
  return [[left, top], [right, top], [right, bottom], [left, bottom]].map(([x, y]) => `${x * width},${y * height}`).join(" ");
}

/** The square around the region, as far as the picture allows: [left, top, width, height] in pixels. */
function squareAround(card) {
  const [[left, top, right, bottom], [width, height]] = [regionOf(card), pixelsOf(card)];
  const side = Math.max(MARGIN * (right - left) * width, MARGIN * (bottom - top) * height, LEAST_PIXELS);
  const [across, down] = [Math.min(side, width), Math.min(side, height)];
  const start = (middle, length, whole) => Math.min(Math.max(middle * whole - length / 2, 0), whole - length);
  return [start((left + right) / 2, across, width), start((top + bottom) / 2, down, height), across, down];
}

/** The server cuts the part from the file, since a thumbnail has too few pixels of it. */
function showPart(card) {
  const [frame, outline] = [".frame", ".shared"].map((each) => card.querySelector(each));
  const old = frame.querySelector(".part");
  outline.dataset.whole ??= outline.getAttribute("viewBox");
  if (!showsParts()) {
    old?.remove();
    return outline.setAttribute("viewBox", outline.dataset.whole);
  }
  const [[x, y, across, down], [width, height]] = [squareAround(card), pixelsOf(card)];
  const crop = [x / width, y / height, (x + across) / width, (y + down) / height].map((side) => side.toFixed(6));
  const src = `${frame.dataset.view}&size=card&crop=${crop}`;
  outline.setAttribute("viewBox", `${x} ${y} ${across} ${down}`);
  if (old?.getAttribute("src") === src) return;
  old?.remove();
  outline.before(element("img", { className: "part", alt: "", loading: "lazy", src }));
}

const showParts = () => document.querySelectorAll(".card[data-region]").forEach(showPart);

/** Gives a card another region. Without one, it has no outline. */
export function setRegion(card, region, isMoved) {
  card.toggleAttribute("data-moved", isMoved);
  if (!region) {
    delete card.dataset.region;
    return card.querySelectorAll(".part, .shared").forEach((each) => each.remove());
  }
  if (!card.querySelector(".shared")) {
    const outline = `<svg class="shared" viewBox="0 0 ${pixelsOf(card).join(" ")}" role="img" aria-label="The part that matches"><polygon/></svg>`;
    card.querySelector(".frame").insertAdjacentHTML("beforeend", outline);
  }
  card.dataset.region = region;
  if (card.dataset.tile) card.dataset.tile = region;
  card.querySelector(".shared polygon").setAttribute("points", cornersOf(card, region));
  showPart(card);
}

/** A document's card starts out with the size of its first page, which the page it shows may not have. */
function fitToPage(image) {
  const card = image.matches?.(".card[data-page] .frame > img:first-child") && image.naturalWidth && image.closest(".card");
  if (!card) return;
  const [width, height] = pixelsOf(card);
  const stretch = image.naturalHeight / image.naturalWidth / (height / width);
  if (Math.abs(stretch - 1) < 0.02) return;
  card.dataset.pixels = [width, height * stretch];
  const outline = card.querySelector(".shared");
  if (!outline) return;
  for (const point of outline.firstElementChild.points) point.y *= stretch;
  outline.setAttribute("viewBox", (outline.dataset.whole = `0 0 ${width} ${height * stretch}`));
  if (regionOf(card)) showPart(card);
}

function switchParts(isOn) {
  rememberView("parts", Number(root.toggleAttribute("data-parts", isOn)));
  for (const input of document.querySelectorAll("input[data-parts]")) input.checked = isOn;
  showParts();
  document.dispatchEvent(new Event("parts"));
}

on("input", "input[data-parts]", ({ checked }) => switchParts(checked));
onKeys(["p"], () => Boolean(document.querySelector(".card[data-region]")) && switchParts(!showsParts()));
document.addEventListener("cards", showParts);
document.addEventListener("load", ({ target }) => fitToPage(target), { capture: true });
document.querySelectorAll(".card[data-page] img").forEach(fitToPage);
showParts();
