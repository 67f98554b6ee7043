// The form that starts a search.

import { attempt, call, follow, formOf, searchesOf, toast } from "./api.js";
import { followCollection } from "./choices.js";
import { onChosen, onDroppedOrPasted } from "./receive.js";

export function setUpAsking(form) {
  const { collection, method, image, text } = form.elements;
  const search = (fields) => attempt(() => follow(call("POST", form.dataset.searches, formOf(fields))));
  const searchByPictures = (files) => search({ image: files, method: method.value });
  const noteChoices = () => {
    form.dataset.searches = searchesOf(collection.value);
    form.dataset.method = method.value;
    form.querySelector(".words").hidden = !method.querySelector("[data-reads-text]");
  };

  followCollection(form, noteChoices);
  method.addEventListener("change", noteChoices);
  onChosen(image, searchByPictures);
  onDroppedOrPasted(searchByPictures);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (text.value.trim()) search({ text: text.value });
    else toast("Choose a picture, or describe one.");
  });
}
