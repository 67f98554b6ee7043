// Marks show at once, and are saved behind the user's back. One that can't be saved waits in the
// browser, looks so, and is sent again.

import { call, element, onClick, report } from "./api.js";
import { onKeys } from "./keys.js";
import { recall, remember } from "./memory.js";
import { shownPosition } from "./player.js";
import { onRegionMoved } from "./pointing.js";
import { isSame, moveCard, positionOf } from "./positions.js";
import { setRegion } from "./regions.js";
import { currentCard, mirrorMark, step, viewer } from "./viewer.js";

const RETRY_MILLISECONDS = 3000;
const LATEST_SHOWN = 8;
const part = (selector) => document.querySelector(`#tray ${selector}`);
const cardsOf = (id) => document.querySelectorAll(`.card[data-id="${id}"]`);

/** The search and the round that the page shows. */
export const here = () => document.getElementById("results").dataset;
const memoryKey = () => `marks:${here().api}:${here().round}`;

/** By picture id: "relevant", "irrelevant", or "" for a mark that was taken back. */
let unsaved = new Map();
/** By picture id, the frame or page that was on view at its last click. */
const positions = new Map();
let isStuck = false;
let saving = Promise.resolve();
let retry;
/** By picture id, the mark and the card of each click since `recordClicks`. */
let recorded = new Map();

/** Returns a map that fills with the clicks from now on, to be handed to `takeUpMarks`. */
export const recordClicks = () => (recorded = new Map());

export const isSaved = () => !unsaved.size;

/** Saves go one after another, so the last click on a picture wins. */
export const save = () => (saving = saving.then(send, send));

async function send() {
  const sent = new Map(unsaved);
  if (!sent.size) return;
  const [key, marks] = [memoryKey(), [...sent].map(([id, mark]) => [id, mark ? mark === "relevant" : null])];
  const sentAt = Object.fromEntries([...positions].filter(([id]) => sent.get(id)));
  try {
    const { id } = await call("PATCH", `${here().api}/marks`, { marks: Object.fromEntries(marks), positions: sentAt, round: Number(here().round) });
    if (key !== memoryKey()) return remember(key, null); // The user has gone back meanwhile.
    for (const [picture, mark] of sent) if (unsaved.get(picture) === mark && (!mark || positions.get(picture) === sentAt[picture])) unsaved.delete(picture);
    remember(key, null);
    moveTo(id);
    isStuck = false;
  } catch (error) {
    if (key !== memoryKey()) return; // These marks wait in the browser, under their own round.
    isStuck = ![400, 404].includes(error.status);
    clearTimeout(retry);
    if (isStuck) retry = setTimeout(saveQuietly, RETRY_MILLISECONDS);
    for (const picture of isStuck ? [] : sent.keys()) {
      show(picture, "");
      unsaved.delete(picture);
    }
    throw error;
  } finally {
    showState();
  }
}

const saveQuietly = () => save().catch(() => {});

/** It takes its turn among the marks, so that both reach the same search, and before any refining. */
onRegionMoved((moved, region) => {
  const picture = moved.dataset.id;
  const sendRegion = async () => {
    const key = memoryKey();
    const { id, regions } = await call("PATCH", `${here().api}/regions`, { regions: { [picture]: region }, round: Number(here().round) });
    if (key !== memoryKey()) return;
    moveTo(id);
    for (const card of cardsOf(picture)) {
      moveCard(card, positionOf(moved)); // The mark now stands for the outline's frame or page.
      setRegion(card, regions[picture], Boolean(region));
    }
    showState();
  };
  return (saving = saving.then(sendRegion, sendRegion));
});

/** A visitor's first click on the owner's search makes a copy, and the page becomes that one's. */
function moveTo(id) {
  const old = here().api.split("/").pop();
  if (id === old) return;
  for (const name of ["href", "data-api", "data-call"]) {
    for (const each of document.querySelectorAll(`[${name}*="${old}"]`)) {
      each.setAttribute(name, each.getAttribute(name).replace(old, id));
    }
  }
  history.replaceState(history.state, "", location.href.replace(old, id));
}

/** A card stays in the drawer when its mark is taken back, so that no other moves under the pointer. */
function show(id, mark, card = cardsOf(id)[0]) {
  if (card && mark && !part(`.card[data-id="${id}"]`)) part(".gallery").append(card.cloneNode(true));
  if (card && mark && positions.has(id)) moveCard(part(`.card[data-id="${id}"]`), positions.get(id));
  for (const each of cardsOf(id)) {
    each.dataset.mark = mark;
    for (const button of each.querySelectorAll("[data-toggle]")) button.ariaPressed = String(button.dataset.toggle === mark);
  }
  mirrorMark();
}

function showState() {
  remember(memoryKey(), unsaved.size ? [...unsaved].map(([id, mark]) => [id, mark, positions.get(id)]) : null);
  for (const card of document.querySelectorAll(".card.unsaved")) card.classList.remove("unsaved");
  for (const id of isStuck ? unsaved.keys() : []) for (const card of cardsOf(id)) card.classList.add("unsaved");
  const marked = [...part(".gallery").children].filter((card) => card.dataset.mark);
  const relevant = marked.filter((card) => card.dataset.mark === "relevant").length;
  const waiting = isStuck && unsaved.size ? ` (${unsaved.size} not saved yet)` : "";
  part("[role=status]").textContent = `${relevant} relevant, ${marked.length - relevant} irrelevant${waiting}`;
  const miniature = (card) => element("img", { src: card.querySelector("img").src, alt: "", className: card.dataset.mark });
  part(".latest").replaceChildren(...marked.slice(-LATEST_SHOWN).map(miniature));
  part("[data-hint]").hidden = !(part("#marks").hidden = !part(".gallery").children.length);
  for (const each of document.querySelectorAll("[data-zip], [data-collect-relevant]")) each.hidden = !relevant;
  part("#refine").disabled = !marked.length && !("refined" in document.getElementById("tray").dataset);
}

function setMark(card, mark) {
  if (card?.dataset.mark === undefined) return;
  const position = viewer.open ? shownPosition() : positionOf(card);
  if (isSame(position, {})) positions.delete(card.dataset.id);
  else positions.set(card.dataset.id, position);
  unsaved.set(card.dataset.id, mark);
  recorded.set(card.dataset.id, { mark, card });
  show(card.dataset.id, mark);
  showState();
  const wasStuck = isStuck;
  save().catch((error) => wasStuck || report({ ...error, message: `That mark isn't saved${isStuck ? " yet" : ""}. ${error.message}` }));
}

/** For results that have just been put on the page. `lateClicks` were made while they loaded. */
export function takeUpMarks(lateClicks = new Map()) {
  const waiting = recall(memoryKey()) ?? [];
  unsaved = new Map(waiting);
  for (const [id, , position] of waiting) if (position && !lateClicks.has(id)) positions.set(id, position);
  for (const [id, { mark }] of lateClicks) unsaved.set(id, mark);
  for (const [id, mark] of unsaved) show(id, mark, cardsOf(id)[0] ?? lateClicks.get(id)?.card);
  showState();
  saveQuietly();
}

onClick("[data-toggle]", (button, { detail }) => {
  const card = button.closest(".card") ?? currentCard();
  const isDoubleClick = detail > 1;
  if (!isDoubleClick) setMark(card, card.dataset.mark === button.dataset.toggle ? "" : button.dataset.toggle);
});
for (const [key, mark] of Object.entries({ y: "relevant", n: "irrelevant", x: "" })) {
  onKeys([key], () => {
    setMark(currentCard(), mark);
    step(1);
  });
}
addEventListener("online", saveQuietly);
