// The page of answers to typed words. Results arrive later, and while pictures are being indexed.
// A match keeps its place, and an update that would disturb the user waits behind a button.

import { element, fetchPage, onClick } from "./api.js";
import "./gallery.js";
import { swap } from "./live.js";

const button = document.getElementById("newer");
/** The latest version of each section that shows another, by its id. */
const held = new Map();
let loading = Promise.resolve();
let [indexed, loaded] = [];

const cardsIn = (part) => [...part.querySelectorAll(".card")];
const idOf = (card) => card.dataset.id;
const summaryOf = (section) => `${cardsIn(section).map(idOf)} ${section.textContent}`;

function isOnScreen(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** A change to a section can move its own cards, and all that follow. */
function wouldDisturb(section) {
  const moving = cardsIn(document).filter((card) => section.compareDocumentPosition(card) & Node.DOCUMENT_POSITION_FOLLOWING);
  const isAtWork = scrollY > 0 || document.querySelector("dialog[open], body.selecting");
  const isWatched = (card) => isAtWork || card.matches(":hover, :focus-within") || (card.closest("[data-matches]") && !section.contains(card));
  const isViewing = moving.length && document.querySelector("dialog[open]");
  return isViewing || section.querySelector(":active") || moving.filter(isOnScreen).some(isWatched);
}

/** Returns the fresh section with the old one's matches in their places, and new ones after them. */
function extended(old, fresh) {
  const section = fresh.cloneNode(true);
  const [before, after] = [old, section].map((each) => each.querySelector("[data-matches]"));
  if (!before) return section;
  if (!after) return old;
  const [kept, room] = [cardsIn(before), after.children.length];
  const ids = new Set(kept.map(idOf));
  for (const card of cardsIn(section)) if (ids.has(idOf(card))) card.remove();
  after.prepend(...kept.map((card) => card.cloneNode(true)));
  for (const card of cardsIn(after).slice(Math.max(room, kept.length))) card.remove();
  return section;
}

function show(section) {
  swap(document.getElementById(section.id), section);
  document.dispatchEvent(new Event("cards"));
}

function receive(fresh) {
  const shown = () => document.getElementById(fresh.id);
  const differs = (section) => summaryOf(section) !== summaryOf(shown());
  const next = extended(shown(), fresh);
  if (differs(next) && !wouldDisturb(shown())) show(next);
  if (differs(fresh)) held.set(fresh.id, fresh);
  else held.delete(fresh.id);
  button.hidden = !held.size;
}

/** Searches once at a time, and not again until more pictures have been indexed. */
async function load(address) {
  if (loaded === indexed) return;
  loaded = indexed;
  try {
    receive((await fetchPage(address)).getElementById("showing"));
  } catch ({ message }) {
    loaded = null;
    const retry = element("button", { type: "button", className: "small", onclick: () => load(address) }, "Try again");
    const line = element("p", { className: "row muted", role: "status" }, `What the pictures show couldn't be searched. ${message}`, retry);
    receive(element("section", { id: "showing" }, line));
  }
}

function follow(page) {
  const showing = page.getElementById("showing");
  if (!showing?.dataset.src) return showing && receive(showing);
  indexed = showing.dataset.indexed;
  loading = loading.then(() => load(showing.dataset.src));
}

document.addEventListener("fetched", ({ detail: page }) => {
  receive(page.getElementById("having"));
  follow(page);
});
onClick("#newer", () => {
  const [first] = held.keys();
  held.forEach(show);
  held.clear();
  button.hidden = true;
  document.querySelector(`#${first} .frame`)?.focus();
});
follow(document);
