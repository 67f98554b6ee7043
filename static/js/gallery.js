// A page of cards: moving among them by keyboard, and how large and detailed they are.

import { on } from "./api.js";
import { onKeys } from "./keys.js";
import { rememberView } from "./memory.js";
import "./pointing.js";
import "./selection.js";
import "./teaching.js";
import { currentCard, step, viewer } from "./viewer.js";

/** To the nearest card in the row above or below. */
function climb(direction) {
  const card = currentCard();
  if (!card || viewer.open) return false;
  const middle = ({ left, width }) => left + width / 2;
  const here = card.getBoundingClientRect();
  const cards = [...(card.closest(".drawer, main").querySelectorAll(".card"))].filter((each) => each.closest(".drawer") === card.closest(".drawer"));
  const distance = (other) => {
    const there = other.getBoundingClientRect();
    const rise = (there.top - here.top) * direction;
    return rise > 10 ? 1000 * Math.round(rise / 10) + Math.abs(middle(there) - middle(here)) : Infinity;
  };
  const nearest = cards.reduce((best, each) => (distance(each) < distance(best) ? each : best), card);
  nearest.querySelector(".frame").focus();
}

onKeys(["arrowright", "j"], () => step(1));
onKeys(["arrowleft", "k"], () => step(-1));
onKeys(["arrowdown"], () => climb(1));
onKeys(["arrowup"], () => climb(-1));
onKeys(["m"], () => (viewer.open ? viewer : currentCard())?.querySelector("[data-like]")?.click());

const root = document.documentElement;

on("input", "input[data-size]", ({ value }) => {
  rememberView("size", (root.dataset.size = value));
  const images = [...document.querySelectorAll(".card img[srcset]")];
  const widths = images.map((image) => image.clientWidth);
  images.forEach((image, at) => (image.sizes = `${widths[at]}px`));
});
on("input", "input[data-details]", ({ checked }) => rememberView("details", Number(root.toggleAttribute("data-details", checked))));
