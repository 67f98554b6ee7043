// The viewer: one picture, large, with its facts and the query beside it.

import Panzoom from "../vendor/panzoom.js";
import { attempt, fetchPage, onClick, queryOf, toast } from "./api.js";
import { scopeAround } from "./ask.js";
import { onKeys } from "./keys.js";
import { loadMore } from "./more.js";
import { flip, showMatchOf } from "./overlay.js";
import { nearestIndexed, openInPlayer, shownPosition, showsFile, togglePlaying } from "./player.js";
import { addressAt, isSame, positionOf, setPosition } from "./positions.js";
import { cornersOf, pixelsOf, regionOf, showsParts } from "./regions.js";
import { showScrollMap } from "./scroll-map.js";
import { clearText, showText, wordsFor } from "./text.js";

const PART_SHARE = 0.8; // Of the stage, when only the part that matches is shown.
const SETTLING_MILLISECONDS = 150; // While the user scrubs, only thumbnails are fetched.
export const viewer = document.getElementById("viewer");
const part = (selector) => viewer.querySelector(selector);
const [stage, zoomed, picture, outline] = [".stage", ".zoomed", ".zoomed > img", ".shared"].map(part);
export const zoom = Panzoom(zoomed, { minScale: 1, maxScale: 12, step: 0.5, contain: "outside", panOnlyWhenZoomed: true, cursor: "" });
let viewed;
let wanted;
let settling;
let reading;

/** The card in the viewer, or else the one with the focus. */
export const currentCard = () => (viewer.open ? viewed : document.activeElement.closest(".card"));

/** The proportions of what is shown. A document's pages may differ in theirs. */
export const shownPixels = () =>
  viewed.dataset.kind === "document" && picture.naturalWidth ? [picture.naturalWidth, picture.naturalHeight] : pixelsOf(viewed);

/** The card, or the one of its hits, whose frame or page is shown. */
const shownPlace = () => [viewed, ...viewed.querySelectorAll("[data-hit]")].find((each) => isSame(positionOf(each), shownPosition()));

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
const shownAddress = () => (viewed.dataset.kind ? addressAt(viewed, "preview", shownPosition()) : addressOf(viewed));
const load = (src) => Object.assign(new Image(), { src });

/** What is shown stays until the sharper one has loaded. */
function sharpen(address) {
  if (wanted === address) return;
  load((wanted = address)).onload = () => wanted === address && (picture.src = address);
}

function view(card, position = positionOf(card)) {
  viewed = card;
  openInPlayer(card, position);
  const { id, raw } = card.dataset;
  const { currentSrc, src, alt } = card.querySelector("img");
  const first = isSame(position, positionOf(card)) ? currentSrc || src : addressAt(card, "thumbnail", position);
  Object.assign(picture, { src: card.dataset.tile ? addressOf(card) : first, alt });
  wanted = null;
  clearTimeout(settling);
  sharpen(shownAddress());
  viewer.dataset.scope = JSON.stringify(scopeAround(card));
  part("[data-like]").dataset.like = id;
  part("[data-collect]")?.setAttribute("data-collect", id);
  part("[data-explain]")?.toggleAttribute("hidden", !card.querySelector("[data-why]"));
  if (part("[data-original]")) {
    part("[data-original]").href = `/pictures/${id}/original`;
    Object.assign(part("[data-raw-file]"), { href: `/pictures/${raw}/original`, hidden: !raw });
    part("[data-remove]").dataset.call = `DELETE /api/v1/pictures/${id}${raw ? `?also=${raw}` : ""}`;
  }
  mirrorMark();
  if (!viewer.open) open();
  viewer.dispatchEvent(new Event("viewed"));
  showPosition();
  frame(card);
  showFacts(card);
  followText(0);
  prepareNeighbours(card);
}

/** Points the buttons at the frame or page that is shown, and draws what lies on that one. */
function showPosition() {
  const query = String(queryOf({ ...shownPosition(), q: wordsFor(viewed) }));
  part("[data-own-page]").href = `/pictures/${viewed.dataset.id}${query && `?${query}`}`;
  setPosition(part("[data-like]"), shownPosition());
  showOutline();
  showMatchOf(shownPlace() === viewed ? viewed : null, shownPixels());
}

/** Shows the text of the frame or page, once that has stayed for a moment. */
function followText(delay) {
  clearText();
  clearTimeout(reading);
  reading = setTimeout(() => viewer.open && !viewer.hasAttribute("data-playing") && showText(viewed, shownPosition()), delay);
}

function followPlayer() {
  followText(SETTLING_MILLISECONDS);
  wanted = null;
  clearTimeout(settling);
  if (!showsFile()) {
    picture.src = addressAt(viewed, "thumbnail", nearestIndexed());
    settling = setTimeout(() => showsFile() || sharpenFor(zoom.getScale()) || sharpen(shownAddress()), SETTLING_MILLISECONDS);
  }
  showPosition();
  if (showsParts() && regionOf(viewed)) frame(viewed); // The enlarged part belongs to one frame or page.
}

function polygonAround(region, className = "") {
  const polygon = document.createElementNS(outline.namespaceURI, "polygon");
  polygon.setAttribute("points", cornersOf(viewed, region));
  polygon.setAttribute("class", className);
  return polygon;
}

/** The tile by which a very long picture was ranked, unless more is known of where it matches. */
const matchedTile = () => ("matchedTile" in viewed.dataset && !regionOf(viewed) ? viewed.dataset.tile.split(",").map(Number) : null);

function polygonsOf(place) {
  if (matchedTile()) return [polygonAround(matchedTile(), "tile")];
  if (place === viewed) return [...viewed.querySelectorAll(".shared polygon")].map((each) => each.cloneNode());
  return place && regionOf(place) ? [polygonAround(regionOf(place))] : [];
}

/** Draws the outline of the frame or page that is shown, and offers the controls that apply to it. */
export function showOutline() {
  const [place, shown, own] = [shownPlace(), shownPixels(), pixelsOf(viewed)];
  outline.setAttribute("viewBox", `0 0 ${shown.join(" ")}`);
  for (const each of outline.children) each.setAttribute("transform", `scale(${shown[0] / own[0]} ${shown[1] / own[1]})`);
  outline.firstElementChild.replaceChildren(...polygonsOf(place));
  showScrollMap(viewed, regionOf(viewed) ?? matchedTile());
  // An outline can be moved only on the frame or page that was ranked.
  const isRanked = place === viewed && !(viewed.dataset.kind && (viewed.closest(".drawer") || isSame(positionOf(viewed), {})));
  const canMove = isRanked && Boolean(viewed.closest("[data-locates]"));
  part("[data-region-controls]").hidden = !(canMove || regionOf(viewed));
  part(".parts-switch").hidden = !regionOf(viewed);
  part("[data-point=move]")?.toggleAttribute("hidden", !canMove);
  part("[data-reset-region]")?.toggleAttribute("hidden", !(isRanked && "moved" in viewed.dataset));
}

function zoomToPart(card) {
  const [[left, top, right, bottom], pixels] = [regionOf(card), pixelsOf(card)];
  const fit = Math.min(stage.clientWidth / pixels[0], stage.clientHeight / pixels[1]);
  const [width, height] = pixels.map((length) => length * fit);
  const wanted = PART_SHARE * Math.min(stage.clientWidth / (width * (right - left)), stage.clientHeight / (height * (bottom - top)));
  const scale = Math.min(Math.max(wanted, 1), zoom.getOptions().maxScale);
  // The shift keeps the stage covered, as Panzoom's own would once the new scale had been drawn.
  const shift = (from, to, length, shown) => {
    const most = (shown * (1 - 1 / scale)) / 2;
    return Math.min(Math.max((length * (1 - from - to)) / 2, -most), most);
  };
  const [startX, startY] = [shift(left, right, width, stage.clientWidth), shift(top, bottom, height, stage.clientHeight)];
  zoom.reset({ animate: false, contain: false, startScale: scale, startX, startY });
  sharpenFor(scale);
}

/** Returns whether the scale calls for a larger picture. */
function sharpenFor(scale) {
  const isEnlarged = scale > 1.4 && !showsFile();
  if (isEnlarged) sharpen(`${shownAddress()}&size=zoom`);
  return isEnlarged;
}

/** A very long picture is as large as is legible, and scrolls along its length to the card's part. */
function frame(card) {
  const { tile, aspect } = card.dataset;
  zoom.reset({ animate: false });
  zoom.setOptions({ disableZoom: Boolean(tile), touchAction: tile ? "auto" : "none" });
  stage.classList.toggle("long", Boolean(tile));
  const across = aspect < 1 ? Math.min(stage.clientWidth, 0.8 * stage.clientHeight) : 0.8 * stage.clientHeight;
  const [width, height] = aspect < 1 ? [across, across / aspect] : [across * aspect, across];
  Object.assign(zoomed.style, tile ? { width: `${width}px`, height: `${height}px` } : { width: "", height: "" });
  if (!tile) return showsParts() && regionOf(card) && shownPlace() === card && zoomToPart(card);
  const [left, top, right, bottom] = tile.split(",").map(Number);
  const start = (from, to, length, shown) => (from ? (length * (from + to) - shown) / 2 : 0);
  zoomed.parentElement.scrollTo(start(left, right, width, stage.clientWidth), start(top, bottom, height, stage.clientHeight));
  showOutline();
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

onClick("[data-view], [data-hit]", (link, event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  view(link.closest(".card"), positionOf(link.closest("[data-hit], .card")));
  if (link.querySelector(".play-sign")) togglePlaying();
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
viewer.addEventListener("moved", followPlayer);
picture.addEventListener("load", () => viewer.open && viewed.dataset.kind === "document" && showPosition());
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
zoomed.addEventListener("panzoomzoom", ({ detail }) => sharpenFor(detail.scale));
zoomed.addEventListener("panzoomchange", ({ detail }) => outline.style.setProperty("--zoom", detail.scale));
document.addEventListener("parts", () => viewer.open && frame(viewed));
