// The viewer: one picture, large, with its facts and the query beside it.

import Panzoom from "../vendor/panzoom.js";
import { attempt, fetchPage, onClick, toast } from "./api.js";
import { scopeAround } from "./ask.js";
import { onKeys } from "./keys.js";
import { loadMore } from "./more.js";
import { flip, showMatchOf } from "./overlay.js";

const SWIPE_PIXELS = 50;
export const viewer = document.getElementById("viewer");
const part = (selector) => viewer.querySelector(selector);
const [stage, zoomed, picture] = [".stage", ".zoomed", ".zoomed > img"].map(part);
const zoom = Panzoom(zoomed, { minScale: 1, maxScale: 12, step: 0.5, contain: "outside", panOnlyWhenZoomed: true, cursor: "" });
let viewed;
let wanted;

/** The card in the viewer, or else the one with the focus. */
export const currentCard = () => (viewer.open ? viewed : document.activeElement.closest(".card"));

/** The marks in their drawer are a list of their own. */
function neighbour(card, by) {
  const every = [...document.querySelectorAll(".card")].filter((each) => each.closest(".drawer") === (card?.closest(".drawer") ?? null));
  return every[card ? every.indexOf(card) + by : 0];
}

export function step(by) {
  const next = neighbour(currentCard(), by);
  if (next && viewer.open) view(next);
  else next?.querySelector(".frame").focus();
}

export function mirrorMark() {
  for (const button of viewer.querySelectorAll("[data-toggle]")) {
    button.ariaPressed = String(viewed?.dataset.mark === button.dataset.toggle);
  }
}

const addressOf = (card) => card.querySelector("[data-view]").dataset.view;
const load = (src) => Object.assign(new Image(), { src });

/** What is shown stays until the sharper one has loaded. */
function sharpen(address) {
  if (wanted === address) return;
  load((wanted = address)).onload = () => wanted === address && (picture.src = address);
}

function view(card) {
  viewed = card;
  const { id, raw } = card.dataset;
  const { currentSrc, src, alt } = card.querySelector("img");
  Object.assign(picture, { src: card.dataset.tile ? addressOf(card) : currentSrc || src, alt });
  wanted = null;
  sharpen(addressOf(card));
  viewer.dataset.scope = JSON.stringify(scopeAround(card));
  part("[data-like]").dataset.like = id;
  part("[data-own-page]").href = `/pictures/${id}`;
  part("[data-collect]")?.setAttribute("data-collect", id);
  part("[data-explain]")?.toggleAttribute("hidden", !card.querySelector("[data-why]"));
  if (part("[data-original]")) {
    part("[data-original]").href = `/pictures/${id}/original`;
    Object.assign(part("[data-raw-file]"), { href: `/pictures/${raw}/original`, hidden: !raw });
    part("[data-remove]").dataset.call = `DELETE /api/v1/pictures/${id}${raw ? `?also=${raw}` : ""}`;
  }
  mirrorMark();
  if (!viewer.open) open();
  frame(card);
  showMatchOf(card);
  showFacts(card);
  prepareNeighbours(card);
}

/** A very long picture is as large as is legible, and scrolls along its length to the card's part. */
function frame({ dataset: { tile, aspect } }) {
  zoom.reset({ animate: false });
  zoom.setOptions({ disableZoom: Boolean(tile), touchAction: tile ? "auto" : "none" });
  stage.classList.toggle("long", Boolean(tile));
  const across = aspect < 1 ? Math.min(stage.clientWidth, 0.8 * stage.clientHeight) : 0.8 * stage.clientHeight;
  const [width, height] = aspect < 1 ? [across, across / aspect] : [across * aspect, across];
  Object.assign(zoomed.style, tile ? { width: `${width}px`, height: `${height}px` } : { width: "", height: "" });
  if (!tile) return;
  const [left, top, right, bottom] = tile.split(",").map(Number);
  const start = (from, to, length, shown) => (from ? (length * (from + to) - shown) / 2 : 0);
  zoomed.parentElement.scrollTo(start(left, right, width, stage.clientWidth), start(top, bottom, height, stage.clientHeight));
}

function open() {
  const examples = [...document.querySelectorAll(".examples .boxed")].slice(0, 4);
  part("[data-query] div").replaceChildren(...examples.map((each) => each.cloneNode(true)));
  part("[data-query]").hidden = !examples.length;
  viewer.showModal();
  if (!history.state?.viewer) history.pushState({ viewer: true }, ""); // So that Back closes it.
}

async function showFacts(card) {
  part("[data-facts]").inert = true;
  const page = await fetchPage(`/pictures/${card.dataset.id}/facts`).catch((error) => error);
  if (viewed !== card) return;
  const facts = page.querySelector?.("[data-facts]");
  if (facts) part("[data-facts]").replaceWith(facts);
  else part("[data-facts]").replaceChildren(page.message);
}

async function prepareNeighbours(card) {
  if (!neighbour(card, 3) && !card.closest(".drawer")) await loadMore();
  for (const button of viewed === card ? viewer.querySelectorAll("[data-step]") : []) {
    const other = neighbour(card, Number(button.dataset.step));
    button.ariaDisabled = String(!other);
    if (other) load(addressOf(other));
  }
}

const zoomBy = (direction) => viewer.open && (direction > 0 ? zoom.zoomIn() : zoom.zoomOut());

onClick("[data-view]", (link, event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  view(link.closest(".card"));
});
onClick("[data-step]", (button) => step(Number(button.dataset.step)));
onClick("[data-zoom]", (button) => zoomBy(Number(button.dataset.zoom)));
onClick("[data-copy-path]", () =>
  attempt(async () => {
    const { path } = (await fetchPage(`/pictures/${viewed.dataset.id}/facts`)).querySelector("[data-path]").dataset;
    // Browsers offer the clipboard only on localhost and HTTPS.
    if (!navigator.clipboard) return prompt("Copy the path:", path);
    await navigator.clipboard.writeText(path);
    toast("Path copied.");
  }),
);
onKeys(["+", "="], () => zoomBy(1));
onKeys(["-"], () => zoomBy(-1));
onKeys(["f"], flip);
viewer.addEventListener("close", () => {
  viewed.querySelector(".frame").focus();
  if (history.state?.viewer) history.back();
});
addEventListener("popstate", () => {
  viewer.close();
  // By then, the browser has scrolled to where the viewer was opened.
  setTimeout(() => document.activeElement.closest(".card")?.scrollIntoView({ block: "nearest" }));
});

stage.addEventListener("wheel", (event) => viewed.dataset.tile || zoom.zoomWithWheel(event), { passive: false });
zoomed.addEventListener("dblclick", (event) => (zoom.getScale() > 1 ? zoom.reset() : zoom.zoomToPoint(3, event)));
zoomed.addEventListener("panzoomzoom", ({ detail }) => detail.scale > 1.4 && sharpen(`${addressOf(viewed)}&size=zoom`));

let swipe;
zoomed.addEventListener("pointerdown", (event) => (swipe = event.isPrimary && zoom.getScale() === 1 && !viewed.dataset.tile && event));
zoomed.addEventListener("pointerup", ({ clientX, clientY }) => {
  const [across, down] = swipe ? [clientX - swipe.clientX, clientY - swipe.clientY] : [0, 0];
  if (Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) step(-Math.sign(across));
  else if (down > 2 * SWIPE_PIXELS) viewer.close();
});
