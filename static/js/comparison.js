// Two files of a group side by side. Zooming or dragging one moves both.

import Panzoom from "../vendor/panzoom.js";
import { element, onClick } from "./api.js";

const dialog = document.getElementById("comparison");
const textOf = (card, name) => card.querySelector(`[data-${name}]`).textContent;
let cards = [];

const sides = [...dialog.querySelectorAll(".side")].map((side) => {
  const [image, choice, keep, note, link] = ["img", "select", "[data-keep]", "p", "a"].map((each) => side.querySelector(each));
  const zoom = Panzoom(image, { minScale: 1, maxScale: 32, step: 0.5, canvas: true, panOnlyWhenZoomed: true, animate: false });
  return { image, choice, keep, note, link, zoom };
});
const keepButtonOf = ({ choice }) => cards[choice.selectedIndex].querySelector("[data-key=t]");

function show(side) {
  const card = cards[side.choice.selectedIndex];
  const sharp = Object.assign(new Image(), { src: `${card.querySelector("[data-view]").dataset.view}&size=zoom` });
  sharp.onload = () => card === cards[side.choice.selectedIndex] && (side.image.src = sharp.src);
  Object.assign(side.image, { src: card.querySelector("img").src, alt: textOf(card, "name") });
  side.note.textContent = [...card.querySelectorAll("[data-measures], [data-extent], .keeper")].map((each) => each.textContent).join(" · ");
  const { kind } = card.dataset;
  Object.assign(side.link, { href: card.querySelector(".frame").href, textContent: kind === "video" ? "Play" : "Read", hidden: !kind });
  side.keep.hidden = !keepButtonOf(side);
}

/** Sets the group's first file beside `card`, or else beside its second. */
export function compare(group, card) {
  cards = [...group.querySelectorAll(".card")];
  sides.forEach((side, at) => {
    side.choice.replaceChildren(...cards.map((each) => element("option", {}, textOf(each, "folder") + textOf(each, "name"))));
    side.choice.selectedIndex = at && Math.min(Math.max(cards.indexOf(card), 1), cards.length - 1);
    show(side);
    side.zoom.reset({ animate: false });
  });
  dialog.showModal();
}

const zoomBy = (direction) => sides[0].zoom[direction > 0 ? "zoomIn" : "zoomOut"]({ animate: false });

for (const side of sides) {
  side.choice.addEventListener("change", () => show(side));
  side.keep.addEventListener("click", () => {
    dialog.close();
    keepButtonOf(side).click();
  });
  side.image.parentElement.addEventListener("wheel", side.zoom.zoomWithWheel, { passive: false });
  side.image.addEventListener("panzoomchange", ({ detail: { x, y, scale } }) => {
    const quietly = { animate: false, silent: true, force: true };
    for (const { zoom } of sides.filter((each) => each !== side || scale === 1)) {
      zoom.zoom(scale, quietly);
      zoom.pan(...(scale === 1 ? [0, 0] : [x, y]), quietly);
    }
  });
}

onClick("[data-zoom-both]", (button) => zoomBy(Number(button.dataset.zoomBoth)));
dialog.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  const direction = { "+": 1, "=": 1, "-": -1 }[key];
  if (direction && !ctrlKey && !metaKey) zoomBy(direction);
});
