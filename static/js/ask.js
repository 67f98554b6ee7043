// The one place to ask, on every page: by a file, a drop, a paste, a drawing or words.

import { attempt, queryOf, search } from "./api.js";
import { recall, remember } from "./memory.js";
import { onChosen, onDroppedOrPasted } from "./receive.js";
import { scopeOf, searched, setScope, ticked } from "./scope.js";
import { setUpSketching } from "./sketch.js";

const form = document.getElementById("ask");
const methodsOf = (box) => box.dataset.methods.split(" ");

/** Where, and with which method, a search from this element looks. */
export function scopeAround(element) {
  const own = element?.closest("[data-scope]");
  return own ? JSON.parse(own.dataset.scope) : { ...scopeOf(form), method: form.elements.method.value };
}

/** The methods that some collection of such a scope has. */
export function methodsIn({ collection }) {
  const boxes = form ? [...form.querySelectorAll("[data-methods]")] : [];
  return boxes.filter(({ value }) => !collection.length || collection.includes(value)).flatMap(methodsOf);
}

/** A page may say where it looks itself: {ids, filters, method}. Otherwise it is as it was last time. */
export function askIn(page) {
  setScope(form, page ?? { ids: recall("ask")?.ids ?? [] });
  offerMethods(page?.method);
}

export const rememberScope = (of) => remember("ask", { ...recall("ask"), ids: ticked(of).map((box) => Number(box.dataset.id)) });
export const rememberMethod = (method) => remember("ask", { ...recall("ask"), method });

/** Unless the user has chosen one that is on offer, the best that every searched collection has. */
function offerMethods(chosen = recall("ask")?.method) {
  const { method } = form.elements;
  const lists = searched(form).map(methodsOf);
  const offered = lists.flat();
  for (const option of method.options) option.hidden = option.disabled = !offered.includes(option.value);
  const shared = offered.filter((name) => lists.every((list) => list.includes(name)));
  if (lists.some(([best]) => best === "auto")) shared.unshift("auto"); // It works in every collection.
  method.value = offered.includes(chosen) ? chosen : (shared[0] ?? offered[0]);
  form.querySelector("span[data-about]").textContent = method.selectedOptions[0]?.dataset.about;
}

function askByWords() {
  const order = new URLSearchParams(location.search).get("order");
  location.assign(`/find?${queryOf({ ...scopeOf(form), q: form.elements.text.value.trim(), order })}`);
}

function setUp() {
  const { image, method, text } = form.elements;
  const byPictures = (files) => {
    rememberScope(form);
    attempt(() => search({ ...scopeAround(), image: files }));
  };
  const restore = () => askIn(form.dataset.page && JSON.parse(form.dataset.page));

  // On the document, so that the scope's own handler has run.
  document.addEventListener("input", ({ target }) => {
    if (target.form !== form || target === text) return;
    if (target === method) rememberMethod(method.value);
    else rememberScope(form);
    offerMethods(target === method ? method.value : undefined);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input:not([type=file])") || event.isComposing) return;
    event.preventDefault();
    if (event.target === text) askByWords();
    else form.querySelector("details").open = false;
  });
  onChosen(image, byPictures);
  onDroppedOrPasted(byPictures);
  setUpSketching(form.querySelector("[data-draw]"), form);
  addEventListener("pageshow", () => setTimeout(restore)); // By then, the browser has refilled the form.
  restore();
}

if (form) setUp();
