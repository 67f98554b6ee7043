// The lightbox, and moving among cards by keyboard.

import { attempt, onClick, scopeAround, toast } from "./api.js";
import { flip, showMatchOf } from "./overlay.js";

export const lightbox = document.getElementById("lightbox");
const picture = lightbox.querySelector("img");
const shortcuts = new Map();
let viewed;

const cards = () => [...document.querySelectorAll(".card")];

/** The card in the lightbox, or else the one with the focus. */
export const currentCard = () => (lightbox.open ? viewed : document.activeElement.closest(".card"));

export function onKeys(keys, handle) {
  for (const key of keys) shortcuts.set(key, handle);
}

export function step(by) {
  const every = cards();
  const next = every[currentCard() ? every.indexOf(currentCard()) + by : 0];
  if (next && lightbox.open) view(next);
  else next?.querySelector(".frame").focus();
}

export function mirrorMark() {
  for (const button of lightbox.querySelectorAll("[data-toggle]")) {
    button.ariaPressed = String(viewed?.dataset.mark === button.dataset.toggle);
  }
}

function view(card) {
  viewed = card;
  const { id, path, raw } = card.dataset;
  // The thumbnail shows at once, and gives way when the preview has loaded.
  picture.src = card.querySelector("img").src;
  picture.alt = path;
  const large = Object.assign(new Image(), { src: card.querySelector(".frame").href });
  large.onload = () => viewed === card && (picture.src = large.src);
  for (const field of lightbox.querySelectorAll("[data-show]")) {
    field.textContent = card.dataset[field.dataset.show];
  }
  lightbox.dataset.scope = JSON.stringify(scopeAround(card));
  lightbox.querySelector("[data-like]").dataset.like = id;
  lightbox.querySelector("[data-original]")?.setAttribute("href", `/pictures/${id}/original`);
  for (const link of lightbox.querySelectorAll("[data-raw-file]")) {
    Object.assign(link, { href: `/pictures/${raw}/original`, hidden: !raw });
  }
  lightbox.querySelector("[data-remove]")?.setAttribute("data-call", `DELETE /api/v1/pictures/${id}${raw ? `?also=${raw}` : ""}`);
  mirrorMark();
  if (!lightbox.open) lightbox.showModal();
  showMatchOf(card);
}

function cardsPerRow() {
  const grid = currentCard()?.parentElement;
  return grid && !lightbox.open ? getComputedStyle(grid).gridTemplateColumns.split(" ").length : 0;
}

onClick("[data-view]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  view(link.closest(".card"));
});
onClick("[data-step]", (button) => step(Number(button.dataset.step)));
onClick("[data-copy-path]", () =>
  attempt(async () => {
    // Browsers offer the clipboard only on localhost and HTTPS.
    if (!navigator.clipboard) return prompt("Copy the path:", viewed.dataset.path);
    await navigator.clipboard.writeText(viewed.dataset.path);
    toast("Path copied.");
  }),
);
lightbox.addEventListener("close", () => viewed.querySelector(".frame").focus());

onKeys(["arrowright", "j"], () => step(1));
onKeys(["arrowleft", "k"], () => step(-1));
onKeys(["arrowdown"], () => step(cardsPerRow()));
onKeys(["arrowup"], () => step(-cardsPerRow()));
onKeys(["f"], flip);
onKeys(["m"], () => currentCard()?.querySelector("[data-like]").click());

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const isElsewhere = event.target.closest("input, select, dialog:not(#lightbox)");
  const scrollsPage = ["arrowup", "arrowdown"].includes(key) && !currentCard();
  if (!shortcuts.has(key) || isElsewhere || scrollsPage || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcuts.get(key)();
});
