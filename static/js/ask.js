// The form that starts a search.

import { attempt, search, toast } from "./api.js";
import { onChosen, onDroppedOrPasted } from "./receive.js";
import { setUpScope } from "./scope.js";
import { setUpSketching } from "./sketch.js";

export function setUpAsking(form) {
  const { method, image, text } = form.elements;
  let chosenMethod;

  /** Unless the user has chosen, the best method that every searched collection has. */
  function offerMethods(searched) {
    const lists = searched.map((box) => box.dataset.methods.split(" "));
    const offered = lists.flat();
    for (const option of method.options) option.hidden = option.disabled = !offered.includes(option.value);
    const shared = offered.filter((name) => lists.every((list) => list.includes(name)));
    if (lists.some(([best]) => best === "auto")) shared.unshift("auto"); // It works in every collection.
    method.value = offered.includes(chosenMethod) ? chosenMethod : (shared[0] ?? offered[0]);
    form.querySelector(".words").hidden = !method.querySelector("[data-reads-text]:enabled");
  }

  const scope = setUpScope(form, offerMethods);
  const searchByPictures = (files) => attempt(() => search({ ...scope(), image: files, method: method.value }));
  const noteChoices = () => (form.dataset.scope = JSON.stringify({ ...scope(), method: method.value }));

  method.addEventListener("input", () => (chosenMethod = method.value));
  form.addEventListener("input", noteChoices);
  addEventListener("pageshow", () => setTimeout(noteChoices));
  noteChoices();
  setUpSketching(form.querySelector("[data-draw]"), scope);
  onChosen(image, searchByPictures);
  onDroppedOrPasted(searchByPictures);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (text.value.trim()) attempt(() => search({ ...scope(), text: text.value }));
    else toast("Choose a picture, or describe one.");
  });
}
