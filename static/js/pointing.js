// What a pointer does on the viewer's picture, apart from zooming and panning: it taps a thing,
// draws a box, or swipes. A thing or a box is searched for, unless an outline is being moved.

import { attempt, call, onClick, pause, queryOf, report, search } from "./api.js";
import { methodsIn, scopeAround } from "./ask.js";
import { pausePlayer, shownPosition, turn } from "./player.js";
import { cornersOf, regionOf } from "./regions.js";
import { currentCard, shownPixels, showOutline, step, viewer, zoom } from "./viewer.js";

const TAP_PIXELS = 8;
const SWIPE_PIXELS = 50;
const STRAIGHT_PIXELS = 30; // A mouse that strays further from a straight line draws a box.
const DOUBLE_TAP_MILLISECONDS = 300;
const KEY_STEP = 0.02;
const part = (selector) => viewer.querySelector(selector);
const [stage, zoomed, chosen, prompt] = [".stage", ".zoomed", ".chosen", ".pointing-prompt"].map(part);
const locating = viewer.dataset.locating.split(" ");
const canTap = () => methodsIn({ collection: [] }).some((name) => locating.includes(name));
const isTouch = () => matchMedia("(pointer: coarse)").matches;
const clamp = (value, low = 0, high = 1) => Math.round(Math.min(Math.max(value, low), high) * 10_000) / 10_000;

/** "ask" or "move" while a button has made every drag draw a box; otherwise "". */
let mode = "";
let box;
let drag;
/** The tap that waits for its box. Whatever the user does next takes its place. */
let tap;
let saveRegion;

/** `save` takes a card and its new region, or null to leave that to the method. */
export const onRegionMoved = (save) => (saveRegion = save);

function showBox(sides) {
  box = sides;
  chosen.setAttribute("points", sides ? cornersOf(currentCard(), sides) : "");
}

function setMode(wanted) {
  [mode, drag, tap] = [wanted, null, null];
  showBox(null);
  if (mode === "move") zoom.reset({ animate: false }); // The right thing may lie outside an enlarged part.
  zoom.setOptions({ disablePan: Boolean(mode) });
  stage.dataset.mode = mode;
  for (const button of viewer.querySelectorAll("[data-point][aria-pressed]")) button.ariaPressed = String(button.dataset.point === mode);
  const [verb, thing] = [isTouch() ? "Tap" : "Click", mode === "move" ? "the right thing" : "a thing"];
  prompt.hidden = !mode;
  prompt.firstElementChild.textContent = canTap() ? `${verb} ${thing}, or drag a box around it.` : `Drag a box around ${thing}.`;
  const hint = canTap() ? `${verb} a thing to find it${isTouch() ? "" : ", or drag a box"}.` : "Drag a box to search by that part.";
  Object.assign(part("[data-tap-hint]"), { textContent: hint, hidden: isTouch() && !canTap() });
}

/** A part is best found by a method that locates, whichever one ranked the page. */
function scopeForParts() {
  const scope = scopeAround(viewer);
  const offered = methodsIn(scope);
  const able = locating.find((name) => offered.includes(name));
  if (!able || locating.includes(scope.method)) return scope;
  return { ...scope, method: offered.includes("auto") ? "auto" : able };
}

function choose(sides) {
  const [card, isMoving] = [currentCard(), mode === "move"];
  setMode("");
  showBox(sides);
  if (isMoving) return move(card, sides);
  attempt(() => search({ ...scopeForParts(), picture_id: card.dataset.id, ...shownPosition(), crop: sides.join() }));
}

/** It isn't an `attempt`, since a key that refines meanwhile would count as a double click. */
async function move(card, sides) {
  await saveRegion(card, sides).catch(report);
  if (!viewer.open || currentCard() !== card) return;
  showBox(null);
  showOutline();
}

/** In fractions of the picture, which lies in the middle of `zoomed`. They may lie outside it. */
function pointOf({ clientX, clientY }) {
  const [{ left, top, width, height }, pixels] = [zoomed.getBoundingClientRect(), shownPixels()];
  const scale = Math.min(width / pixels[0], height / pixels[1]);
  return [clientX - left - width / 2, clientY - top - height / 2].map((offset, axis) => 0.5 + offset / (scale * pixels[axis]));
}

async function tapAt([x, y]) {
  if (!canTap() || Math.min(x, y) < 0 || Math.max(x, y) > 1) return;
  const own = (tap = {});
  await pause(DOUBLE_TAP_MILLISECONDS);
  if (tap !== own) return;
  stage.ariaBusy = "true";
  const answer = await call("GET", `/api/v1/pictures/${currentCard().dataset.id}/region?${queryOf({ x, y, ...shownPosition() })}`).catch(report);
  stage.ariaBusy = null;
  if (answer && tap === own) choose(answer.region.map((side) => clamp(side)));
}

const travelOf = ({ clientX, clientY }) => [clientX - drag.start.clientX, clientY - drag.start.clientY];

/** The box that the drag has drawn so far, if it is one. */
function boxTo(event) {
  const [short, long] = travelOf(event).map(Math.abs).sort((a, b) => a - b);
  const isSwipe = drag.swipes && long > SWIPE_PIXELS && short < Math.min(STRAIGHT_PIXELS, long / 5);
  if (!drag.draws || isSwipe || short < TAP_PIXELS) return null;
  const [[x0, y0], [x1, y1]] = [drag.point, pointOf(event)].map((point) => point.map((each) => clamp(each)));
  return x0 !== x1 && y0 !== y1 ? [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)] : null;
}

/** A swipe turns a document's pages, and past its ends goes on to the next file. */
const swipe = (by) => (currentCard().dataset.kind === "document" && turn(by)) || step(by);

// It captures, so that it can stop the panning before that starts.
stage.addEventListener(
  "pointerdown",
  (event) => {
    const isSecondTap = Boolean(tap);
    tap = drag = null;
    if (!zoomed.contains(event.target)) return;
    const wasPlaying = pausePlayer(); // Then a tap only pauses.
    showBox(null);
    if (!event.isPrimary || event.button) return;
    const [isWhole, insists] = [zoom.getScale() === 1, Boolean(mode) || event.shiftKey];
    const draws = insists || (isWhole && event.pointerType === "mouse");
    const swipes = isWhole && !insists && !currentCard().dataset.tile;
    drag = { start: event, point: pointOf(event), draws, swipes, taps: !isSecondTap && !wasPlaying };
    zoom.setOptions({ disablePan: insists });
    zoomed.setPointerCapture(event.pointerId);
  },
  { capture: true },
);
zoomed.addEventListener("pointermove", (event) => {
  if (!drag) return;
  drag.taps &&= Math.hypot(...travelOf(event)) < TAP_PIXELS;
  showBox(boxTo(event));
});
zoomed.addEventListener("pointerup", (event) => {
  if (!drag) return;
  const [{ taps, swipes, point }, [across, down], drawn] = [drag, travelOf(event), boxTo(event)];
  drag = null;
  zoom.setOptions({ disablePan: Boolean(mode) });
  if (drawn) choose(drawn);
  else if (swipes && Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) swipe(-Math.sign(across));
  else if (swipes && down > 2 * SWIPE_PIXELS) viewer.close();
  else if (taps) tapAt(point);
});
zoomed.addEventListener("pointercancel", () => setMode(mode));
zoomed.addEventListener("dblclick", () => (tap = null));

// Once a button has set a mode, the arrows move a box, with Shift they resize it, and Enter takes it.
viewer.addEventListener("keydown", (event) => {
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  const isOwn = event.key === "Escape" ? mode || drag : mode && (arrow || (event.key === "Enter" && box));
  if (!isOwn || event.target.matches("[type=range]")) return;
  event.preventDefault();
  event.stopPropagation();
  if (!arrow) return event.key === "Enter" ? choose(box) : setMode("");
  const [left, top, right, bottom] = box ?? regionOf(currentCard()) ?? [0.4, 0.4, 0.6, 0.6];
  const [x, y] = arrow.map((each) => each * KEY_STEP);
  if (event.shiftKey) return showBox([left, top, clamp(right + x, left + KEY_STEP), clamp(bottom + y, top + KEY_STEP)]);
  const shift = [clamp(x, -left, 1 - right), clamp(y, -top, 1 - bottom)];
  showBox([left, top, right, bottom].map((side, at) => clamp(side + shift[at % 2])));
});

onClick("[data-point]", ({ dataset }) => setMode(dataset.point === mode ? "" : dataset.point));
onClick("[data-reset-region]", () => {
  part("[data-point=move]").focus(); // This button is about to be hidden.
  move(currentCard(), null);
});
viewer.addEventListener("moved", () => setMode(mode === "move" ? "" : mode));
for (const type of ["viewed", "close"]) viewer.addEventListener(type, () => setMode(""));
