// The search page: revising the query, and asking why.

import { attempt, call, fetchPage, follow, formOf, onClick, scopeAround, search } from "./api.js";
import { editSelection } from "./editor.js";
import { currentCard, onKeys } from "./gallery.js";
import { save } from "./marks.js";
import { onChosen, onDroppedOrPasted } from "./receive.js";
import { setUpScope } from "./scope.js";

const results = document.getElementById("results");
const { method } = scopeAround(results);
const form = document.getElementById("query");
const apply = document.getElementById("apply");
const seen = document.getElementById("seen");
const why = document.getElementById("why");

const scope = setUpScope(form);
const options = () =>
  Object.fromEntries([...form.querySelectorAll(".option [name]")].map(({ name, value }) => [name, value]));

/** Marks come along. Options belong to a method, so they stay behind when it changes. */
function revise(changes = {}) {
  const { method: chosen, text } = form.elements;
  const { collection, folder } = scope();
  const words = { text: text?.value, drop_text: text?.value === "" };
  // Names are sent only if they were changed here: another tab may have renamed a collection.
  const hasMoved = String(collection) !== String(scopeAround(results).collection);
  const where = { ...(hasMoved && { collection, everywhere: !collection.length }), folder: folder || "/" };
  const fields = { method: chosen.value, round: results.dataset.round, ...where, ...words, ...changes };
  attempt(async () => {
    await save();
    if (hasMoved) {
      const { collections } = await call("GET", "/api/v1/collections");
      const searched = collections.filter(({ name }) => !collection.length || collection.includes(name));
      if (!searched.some(({ indexed }) => indexed[fields.method])) delete fields.method;
    }
    const own = fields.method === method ? { ...options(), rerank: form.elements.rerank?.checked } : {};
    await follow(call("POST", `${results.dataset.api}/revisions`, formOf({ ...fields, ...own })));
  });
}

// Keys step through a control's values, so a keyboard user says when to search.
let isTyping = false;
form.addEventListener("keydown", () => (isTyping = true));
form.addEventListener("pointerdown", () => (isTyping = false));
form.addEventListener("change", ({ target }) => {
  if (target.name === "rerank") revise();
  if (!target.matches("select, [type=range]")) return;
  if (isTyping) apply.hidden = false;
  else revise();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  revise();
});
addEventListener("pageshow", () => form.reset());

for (const option of form.querySelectorAll(".option")) {
  const [slider, field] = option.querySelectorAll("input");
  slider.addEventListener("input", () => {
    field.value = option.querySelector("output").value = slider.value;
    if ("previewed" in option.dataset) preview();
  });
  option.querySelector("[data-reset]").onclick = () => {
    field.value = "";
    revise();
  };
}

/** One request at a time; when it lands, the next catches up with the slider. */
function preview() {
  const wanted = new URL(`?${new URLSearchParams(options())}`, seen.src).href;
  seen.onload = preview;
  if (seen.complete && seen.src !== wanted) seen.src = wanted;
}

onChosen(form.querySelector("[type=file]"), (image) => revise({ image }));
onDroppedOrPasted((image) => attempt(() => search({ ...scopeAround(results), image })));
onClick("[data-better]", (button) => revise({ method: button.dataset.better }));
onClick("[data-add-example]", () => revise({ picture_id: currentCard().dataset.id }));
onClick("[data-drop]", (button) => revise({ drop: button.closest("li").dataset.example }));
onClick("[data-edit]", (button) => {
  const item = button.closest("li");
  const { example, selection } = item.dataset;
  const boxes = Object.fromEntries(JSON.parse(selection));
  editSelection(item.querySelector("img").src, boxes, (chosen) => revise({ example, ...chosen }));
});

onClick("[data-why]", (link, event) => {
  event.preventDefault();
  attempt(async () => {
    const page = await fetchPage(link.href);
    why.lastElementChild.replaceChildren(...page.querySelectorAll("main > :not(noscript, #unreachable)"));
    why.showModal();
  });
});
onKeys(["w"], () => currentCard()?.querySelector("[data-why]")?.click());
