// The viewer's controls for a video or a document. They play the file, step through its frames or
// turn its pages, and send the viewer a "moved" event for each new position.

import { call, element, onClick, queryOf, report } from "./api.js";
import { onKeys } from "./keys.js";
import { addressAt, clock, isSame, positionOf, setPosition, shortName } from "./positions.js";
import { wordsFor } from "./text.js";

const FRAME_MILLISECONDS = 800;
const ROUNDING = 0.001; // Times are stored in milliseconds, so one may lie just before its frame.
const PLACES_WITH_WORDS = 20;
const REASONS = {
  away: "The file is offline or has changed, so you see only its indexed frames.",
  cutOff: "The file is cut off or damaged here. What could be read is shown frame by frame.",
  format: "This browser can’t play the file, so you see it frame by frame.",
};
const viewer = document.getElementById("viewer");
const [player, video, slider, strip, playButton, muteButton, unplayable] = [
  ".player", "video", "[data-seek]", ".places", "[data-play]", "[data-mute]", "[data-unplayable]",
].map((selector) => viewer.querySelector(selector));

/** The card of the video or the document that is open. */
let card;
let position = {};
/** The times of a video's indexed frames, and the promise that they have arrived. */
let times = [];
let timesLoaded;
let isPlaying = false;
let timer;

const isVideo = () => card?.dataset.kind === "video";
const hasFile = () => video.hasAttribute("src");
const length = () => Number(card.dataset.length) || (times.at(-1) ?? 0);
const along = ({ time, page }) => page ?? time ?? 0;
const positionAt = (value) => (isVideo() ? { time: Math.floor(Math.min(value, length()) * 1000) / 1000 } : { page: value });

export const shownPosition = () => position;
/** Whether the file itself covers the viewer's picture. */
export const showsFile = () => !video.hidden;
/** The position nearest to the shown one that has a thumbnail. */
export function nearestIndexed() {
  const offset = (time) => Math.abs(time - position.time);
  return times.length && "time" in position ? { time: times.reduce((best, each) => (offset(each) < offset(best) ? each : best)) } : position;
}

/** Takes up a card at a position. With a still picture or no card, the controls go. */
export function openInPlayer(opened, start = {}) {
  stopPlaying();
  dropFile();
  [card, position, times] = [opened?.dataset.kind ? opened : null, start, []];
  player.hidden = !card;
  if (!card) return;
  if (!isVideo()) position = { page: start.page ?? 1 };
  playButton.hidden = !isVideo();
  unplayable.hidden = true;
  Object.assign(slider, isVideo() ? { min: 0, step: "any", ariaLabel: "Time" } : { min: 1, step: 1, ariaLabel: "Page" });
  for (const button of player.querySelectorAll("[data-turn]")) {
    const [which, key] = button.dataset.turn > 0 ? ["Next", "."] : ["Previous", ","];
    button.ariaLabel = `${which} ${isVideo() ? "frame" : "page"}`;
    button.title = `${button.ariaLabel} (${key})`;
  }
  showPlaces([card, ...card.querySelectorAll("[data-hit]")].map(positionOf).filter((each) => !isSame(each, {})));
  if (isVideo()) timesLoaded = loadVideo().catch(report);
  if (isSame(start, {})) turnToWords().catch(report);
}

async function loadVideo() {
  const own = card;
  if ("playable" in card.dataset) {
    video.src = `/pictures/${card.dataset.id}/original`;
    if ("time" in position) video.currentTime = position.time + ROUNDING;
    muteButton.hidden = !("sound" in card.dataset);
  }
  const answer = await call("GET", `/api/v1/pictures/${card.dataset.id}/frames`);
  if (card !== own) return;
  times = answer.times;
  showControls();
}

/** A file that is listed for some words opens where it has them. */
async function turnToWords() {
  const [own, start, q] = [card, position, wordsFor(card)];
  if (!q) return;
  const asked = isVideo() ? `frames?${queryOf({ q })}` : `pages?${queryOf({ q, limit: PLACES_WITH_WORDS })}`;
  const answer = await call("GET", `/api/v1/pictures/${card.dataset.id}/${asked}`);
  const places = answer.pages?.map((page) => ({ page })) ?? answer.times.map((time) => ({ time }));
  if (card !== own || !places.length) return;
  showPlaces(places.slice(0, PLACES_WITH_WORDS));
  if (position === start && !isPlaying) goTo(places[0]);
}

/** Ends the download too. */
function dropFile() {
  video.hidden = muteButton.hidden = true;
  if (!hasFile()) return;
  video.removeAttribute("src");
  video.load();
}

async function fallBackToFrames() {
  if (!hasFile()) return;
  const [own, address, isCutOff] = [card, video.src, video.videoWidth > 0 && "partial" in card.dataset];
  if (isCutOff) stopPlaying();
  dropFile();
  moveTo(position);
  if (isPlaying) playFrames();
  // A browser reports a file that it can't get as one that it can't play.
  const isThere = await fetch(address, { method: "HEAD", cache: "no-store" }).then(({ ok }) => ok, () => false);
  if (card !== own) return;
  unplayable.textContent = !isThere ? REASONS.away : isCutOff ? REASONS.cutOff : REASONS.format;
  unplayable.hidden = false;
}

function showPlaces(places) {
  const buttons = places.toSorted((one, other) => along(one) - along(other)).map((place) => {
    const thumbnail = element("img", { src: addressAt(card, "thumbnail", place), alt: "" });
    const button = element("button", { type: "button", onclick: () => goTo(place) }, thumbnail, element("span", {}, shortName(place)));
    setPosition(button, place);
    return button;
  });
  strip.replaceChildren(...buttons);
  strip.hidden = !buttons.length;
  showControls();
}

function showControls() {
  const text = isVideo() ? `${clock(along(position))} / ${clock(Math.max(length(), 1))}` : `Page ${position.page} of ${length()}`;
  Object.assign(slider, { max: length(), value: along(position), ariaValueText: text });
  player.querySelector("[data-clock]").textContent = text;
  for (const button of player.querySelectorAll("[data-turn]")) button.ariaDisabled = String(!beside(Number(button.dataset.turn)));
  for (const button of strip.children) button.ariaCurrent = String(!isPlaying && isSame(positionOf(button), position));
}

function moveTo(wanted) {
  position = wanted;
  showControls();
  viewer.dispatchEvent(new Event("moved"));
}

function seek(wanted) {
  if (hasFile()) video.currentTime = wanted.time + ROUNDING;
  moveTo(wanted);
}

function goTo(wanted) {
  stopPlaying();
  seek(wanted);
}

/** The next or the previous page or indexed frame, if there is one. */
function beside(by) {
  const here = along(position);
  if (!isVideo()) return here + by >= 1 && here + by <= length() ? { page: here + by } : null;
  const time = by > 0 ? times.find((each) => each > here) : times.findLast((each) => each < here);
  return time === undefined ? null : { time };
}

/** Goes a frame or a page on or back, and returns whether there was one. */
export function turn(by) {
  pausePlayer();
  const next = card && beside(by);
  if (next) goTo(next);
  return Boolean(next);
}

function setPlaying(wanted) {
  isPlaying = wanted;
  playButton.ariaLabel = wanted ? "Pause" : "Play";
  viewer.toggleAttribute("data-playing", wanted);
}

function stopPlaying() {
  setPlaying(false);
  clearTimeout(timer);
  video.pause();
}

/** Stops at the frame that shows, and returns whether anything was playing. */
export function pausePlayer() {
  if (!isPlaying) return false;
  stopPlaying();
  moveTo(showsFile() ? positionAt(video.currentTime) : position);
  return true;
}

async function playFrames() {
  await timesLoaded;
  clearTimeout(timer);
  if (!isPlaying || hasFile()) return;
  if (!times.length) return stopPlaying();
  moveTo(beside(1) ?? { time: times[0] });
  if (beside(1)) timer = setTimeout(playFrames, FRAME_MILLISECONDS);
  else pausePlayer();
}

export function togglePlaying() {
  if (pausePlayer()) return;
  setPlaying(true);
  if (!hasFile()) return playFrames();
  // A pause or another file interrupts it, and a file that can't be played sends its own event.
  video.play().catch(({ name }) => name === "NotAllowedError" && stopPlaying());
}

video.addEventListener("error", fallBackToFrames);
// A browser that lacks the picture's codec may still play the sound.
video.addEventListener("loadedmetadata", () => video.videoWidth || fallBackToFrames());
for (const type of ["seeked", "playing"]) video.addEventListener(type, () => (video.hidden = !hasFile()));
video.addEventListener("timeupdate", () => isPlaying && showsFile() && !video.seeking && moveTo(positionAt(video.currentTime)));
// The system's media keys play and pause it too.
video.addEventListener("pause", () => hasFile() && video.paused && pausePlayer());
video.addEventListener("play", () => video.paused || setPlaying(true));

slider.addEventListener("input", () => seek(positionAt(Number(slider.value))));
slider.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
playButton.onclick = togglePlaying;
muteButton.onclick = () => (muteButton.ariaPressed = String((video.muted = !video.muted)));
onClick("[data-turn]", ({ dataset }) => turn(Number(dataset.turn)));
onKeys([".", "pagedown"], () => Boolean(card) && void turn(1));
onKeys([",", "pageup"], () => Boolean(card) && void turn(-1));
onKeys([" "], ({ target }) => isVideo() && !target.closest(".aside") && void togglePlaying());
viewer.addEventListener("click", ({ target }) => target.closest(".aside :is(a, button)") && pausePlayer());
viewer.addEventListener("close", () => viewer.open || openInPlayer(null));
