// Marks show at once, and are saved behind the user's back so that a reload keeps them.

import { attempt, call, follow, onClick, toast } from "./api.js";
import { currentCard, mirrorMark, onKeys, step } from "./gallery.js";

const results = document.getElementById("results");
const { round } = results.dataset;
const tray = document.getElementById("relevant");
const irrelevant = new Set(JSON.parse(tray.parentElement.dataset.irrelevant).map(String));
const refineButton = document.getElementById("refine");
const unsaved = new Map();
let saving = Promise.resolve();

/** Saves go one after another, so the last click on a picture wins. What fails is sent again. */
export function save() {
  const send = async () => {
    const sent = new Map(unsaved);
    if (!sent.size) return;
    const clicks = { marks: Object.fromEntries(sent), round: Number(round) };
    moveTo((await call("PATCH", `${results.dataset.api}/marks`, clicks)).id);
    for (const [id, mark] of sent) if (unsaved.get(id) === mark) unsaved.delete(id);
  };
  return (saving = saving.then(send, send));
}

/** A visitor's first click on the owner's search makes a copy, and the page becomes that one's. */
function moveTo(id) {
  const old = results.dataset.api.split("/").pop();
  if (id === old) return;
  for (const name of ["href", "data-api", "data-call"]) {
    for (const element of document.querySelectorAll(`[${name}*="${old}"]`)) {
      element.setAttribute(name, element.getAttribute(name).replace(old, id));
    }
  }
  history.replaceState(null, "", location.href.replace(old, id));
}

function setMark(id, mark) {
  const card = document.querySelector(`.card[data-id="${id}"]`);
  if (card) {
    card.dataset.mark = mark ?? "";
    for (const button of card.querySelectorAll("[data-toggle]")) {
      button.ariaPressed = String(button.dataset.toggle === mark);
    }
  }
  tray.querySelector(`[data-id="${id}"]`)?.remove();
  irrelevant.delete(id);
  if (mark === "relevant") addToTray(card);
  if (mark === "irrelevant") irrelevant.add(id);
  mirrorMark();
  showCounts();
  unsaved.set(id, mark && mark === "relevant");
  save().catch((error) => toast(`That mark isn't saved yet. ${error.message}`));
}

function addToTray(card) {
  const { src, alt } = card.querySelector("img");
  const item = tray.appendChild(document.createElement("li"));
  const button = item.appendChild(document.createElement("button"));
  item.dataset.id = card.dataset.id;
  button.title = "Take this mark back";
  button.append(Object.assign(new Image(), { src, alt: `Unmark ${alt}` }));
  tray.scrollLeft = tray.scrollWidth;
}

function showCounts() {
  const relevant = tray.children.length;
  const hasMarks = relevant + irrelevant.size > 0;
  document.getElementById("mark-count").textContent = hasMarks ? `${relevant} relevant, ${irrelevant.size} irrelevant` : "";
  document.getElementById("zip").hidden = !relevant;
  refineButton.disabled = !hasMarks;
}

function toggle(card, mark) {
  if (card) setMark(card.dataset.id, card.dataset.mark === mark ? null : mark);
}

onClick("[data-toggle]", (button) => toggle(button.closest(".card") ?? currentCard(), button.dataset.toggle));
onClick("#relevant button", (button) => {
  setMark(button.parentElement.dataset.id, null);
  (tray.querySelector("button") ?? refineButton).focus({ preventScroll: true });
});
onClick("#refine", () =>
  attempt(async () => {
    await save();
    await follow(call("POST", `${results.dataset.api}/feedback`, { round: Number(round) }));
  }),
);
onClick("#zip, #compare, .pager a", (link, event) => {
  if (!unsaved.size) return;
  event.preventDefault();
  attempt(() => save().then(() => link.click()));
});

for (const [key, mark] of Object.entries({ y: "relevant", n: "irrelevant" })) {
  onKeys([key], () => {
    toggle(currentCard(), mark);
    step(1);
  });
}
onKeys(["r"], () => refineButton.click());
onKeys(["u"], () => document.querySelector(".undo")?.click());
showCounts();
