// Selecting pictures, one by one or by the range. It is apart from relevance marks.

import { collect } from "./albums.js";
import { attempt, call, onClick, search } from "./api.js";
import { scopeAround } from "./ask.js";
import { onKeys } from "./keys.js";

const bar = document.getElementById("selection");
// A filter or a page changes only the address's query, so the path names the gallery.
const storageKey = `lookalike:selection:${location.pathname}`;
let selected = new Set();
let anchor;

const cards = () => [...document.querySelectorAll(".card:has(.pick)")].filter((card) => !card.closest(".drawer"));
const idOf = (card) => Number(card.dataset.id);

/** The tab remembers the selection. Where storage is forbidden or full, it lasts as long as the page. */
function save() {
  try {
    if (selected.size) sessionStorage.setItem(storageKey, JSON.stringify([...selected]));
    else sessionStorage.removeItem(storageKey);
  } catch {}
  show();
}

function restore() {
  try {
    selected = new Set(JSON.parse(sessionStorage.getItem(storageKey)));
  } catch {}
  show();
}

function show() {
  for (const card of document.querySelectorAll(".card:has(.pick)")) {
    card.querySelector(".pick").ariaPressed = String(selected.has(idOf(card)));
  }
  document.body.classList.toggle("selecting", !(bar.hidden = !selected.size));
  bar.querySelector("strong").textContent = `${selected.size.toLocaleString()} selected`;
  bar.querySelector("[data-fill]").hidden = selected.size < 2;
}

function selectBetween(...ends) {
  const every = cards();
  const places = ends.map((card) => every.indexOf(card)).filter((place) => place >= 0);
  for (const card of every.slice(Math.min(...places), Math.max(...places) + 1)) selected.add(idOf(card));
  save();
}

function toggle(card, isRange) {
  if (isRange && anchor?.isConnected) return selectBetween(anchor, card);
  if (!selected.delete(idOf((anchor = card)))) selected.add(idOf(card));
  save();
}

function clear() {
  selected.clear();
  anchor = null;
  save();
}

async function takeOut({ takeOut: album }) {
  await call("POST", `/api/v1/albums/${album}/removals`, { pictures: [...selected] });
  clear();
  location.reload();
}

async function searchBySelection() {
  await search({ ...scopeAround(anchor?.isConnected ? anchor : cards()[0]), picture_id: [...selected] });
  clear();
}

if (bar) {
  // Before the viewer hears of the click.
  const onCardClick = (event) => {
    const isPicking = event.target.closest(selected.size || event.shiftKey ? ".pick, .frame" : ".pick");
    const card = isPicking?.closest(".card:has(.pick)");
    if (!card) return;
    event.preventDefault();
    toggle(card, event.shiftKey);
  };
  document.addEventListener("click", onCardClick, { capture: true });
  document.addEventListener("cards", () => selected.size && show());
  onKeys(["s"], ({ target, shiftKey }) => target.closest(".card:has(.pick)") && toggle(target.closest(".card"), shiftKey));
  onKeys(["escape"], () => {
    if (!document.querySelector("dialog[open]")) clear();
    return false;
  });
  onClick("#selection [data-clear]", clear);
  onClick("#selection [data-fill]", () => selectBetween(...cards().filter((card) => selected.has(idOf(card)))));
  onClick("#selection [data-add]", () => attempt(() => collect({ pictures: [...selected] }, clear)));
  onClick("#selection [data-search]", () => attempt(searchBySelection));
  onClick("#selection [data-take-out]", ({ dataset }) => attempt(() => takeOut(dataset)));
  addEventListener("pageshow", ({ persisted }) => persisted && restore());
  restore();
}
