// The search page. Refining and revising replace its results in place, each under its own address.

import { collect } from "./albums.js";
import { attempt, call, fetchPage, formOf, on, onClick, queryOf } from "./api.js";
import { askIn, rememberMethod, rememberScope, scopeAround } from "./ask.js";
import { confirmMatches, pendingMethod } from "./confirming.js";
import { editSelection } from "./editor.js";
import "./gallery.js";
import { onKeys } from "./keys.js";
import { here, isSaved, recordClicks, save, takeUpMarks } from "./marks.js";
import { watchForMore } from "./more.js";
import { shownPosition } from "./player.js";
import { scopeOf, searched, showScope } from "./scope.js";
import { saveAsTag } from "./tagging.js";
import { currentCard } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const shown = () => scopeAround(byId("results"));
const why = byId("why");
const roundInAddress = () => location.pathname + new URLSearchParams(location.search).get("round");
let shownRound = roundInAddress();

function takeUp(lateClicks) {
  showScope(byId("query"));
  takeUpMarks(lateClicks);
  watchForMore();
  document.dispatchEvent(new Event("cards"));
}

async function display(url, onArrival = () => {}) {
  const page = await fetchPage(url);
  onArrival();
  swapIn(page);
}

function swapIn(page) {
  shownRound = roundInAddress();
  const { id, name } = document.activeElement;
  const menu = document.querySelector("#options[open]");
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  byId("results").replaceWith(page.getElementById("results"));
  document.title = page.title;
  byId("ask").querySelector(".ticks").replaceWith(page.querySelector("#ask .ticks")); // Names may have changed.
  askIn(JSON.parse((byId("ask").dataset.page = page.getElementById("ask").dataset.page)));
  byId("options").open = Boolean(menu);
  const again = id.startsWith("option-") ? byId(id) : ["method", "rerank", "text_weight"].includes(name) && byId("query").elements[name];
  (again || document.querySelector("#results h1")).focus({ preventScroll: true });
}

/** `request` makes the call that leads to other results. Marks that are clicked meanwhile follow there. */
function go(request, onFailure = () => {}) {
  return attempt(async () => {
    const lateClicks = recordClicks();
    try {
      await save();
      const { url } = await request();
      const isSameEntry = () => history.state?.viewer || pendingMethod() || url === location.pathname + location.search;
      await display(url, () => history[isSameEntry() ? "replaceState" : "pushState"](null, "", url));
    } catch (error) {
      onFailure();
      throw error;
    }
    scrollTo({ top: 0 });
    takeUp(lateClicks);
  });
}

// The browser restores the place before the results are back, so it is kept here too.
const placeKey = () => `place:${here().api}:${here().round}`;
let isReturning = false;
addEventListener("scroll", () => isReturning || sessionStorage.setItem(placeKey(), scrollY));
addEventListener("popstate", async () => {
  // Closing the viewer, or following a link within the page, leaves the round as it is.
  const wanted = roundInAddress();
  if ([shownRound, `/searches/${here().api.split("/").pop()}${here().round}`].includes(wanted)) return;
  isReturning = true;
  await display(location.href).catch(() => location.reload());
  if (roundInAddress() !== wanted) return location.reload(); // The user has moved on meanwhile.
  scrollTo({ top: Number(sessionStorage.getItem(placeKey())) });
  isReturning = false;
  takeUp();
});

const options = () => Object.fromEntries([...document.querySelectorAll(".option [name]")].map(({ name, value }) => [name, value]));

/** Marks come along. Options belong to a method, so they stay behind when it changes. */
function revise(changes = {}) {
  const form = byId("query");
  const { method: chosen, text, avoid, text_weight: weight, rerank } = form.elements;
  const needsReader = (text?.value.trim() || avoid?.value.trim()) && !chosen.selectedOptions[0].matches("[data-reads-text]");
  const { collection, ...filters } = scopeOf(form);
  // Names are sent only if they were changed here: another tab may have renamed a collection.
  const hasMoved = String(collection) !== String(shown().collection);
  const fields = {
    ...filters,
    ...(hasMoved && { collection, everywhere: !collection.length }),
    drop_filters: true,
    text: text?.value,
    drop_text: text?.value === "",
    avoid: avoid?.value,
    drop_avoid: avoid?.value === "",
    text_weight: weight?.value,
    method: (needsReader ? chosen.querySelector("[data-reads-text]") : chosen).value,
    ...(text?.defaultValue && !text.value.trim() && !avoid.value.trim() && { method: chosen.dataset.best }),
    ...changes,
  };
  if (hasMoved && !searched(form).some((box) => box.dataset.methods.split(" ").includes(fields.method))) delete fields.method;
  const own = fields.method === shown().method && { ...options(), rerank: rerank?.checked };
  go(async () => {
    const answer = await call("POST", `${here().api}/revisions`, formOf({ ...fields, ...own, round: here().round }));
    if (hasMoved) rememberScope(form);
    if (fields.method && !own && !needsReader) rememberMethod(fields.method);
    return answer;
  }, showSettingsInUse);
}

/** After a failed change. What is typed in an open scope menu stays, to be mended. */
function showSettingsInUse() {
  const form = byId("query");
  const typed = [...form.querySelectorAll(".scope[open] input")].map((input) => [input, { value: input.value, checked: input.checked }]);
  form.reset();
  for (const [input, state] of typed) Object.assign(input, state);
  showScope(form);
  for (const button of form.querySelectorAll("[data-apply]")) button.hidden = true;
  preview();
}

// Keys step through a control's values, so a keyboard user says when to search.
let isTyping = false;
on("keydown", "#query", () => (isTyping = true));
on("pointerdown", "#query", () => (isTyping = false));
on("change", "#query :is(select, [type=range])", (control) => {
  if (isTyping) (control.closest(".method, .menu") ?? control.form).querySelector("[data-apply]").hidden = false;
  else revise();
});
on("change", "#query [name=rerank]", () => revise());
on("change", "#query [type=file]", (input) => {
  if (input.files.length) revise({ image: [...input.files] });
  input.value = "";
});
on("submit", "#query", (_, event) => {
  event.preventDefault();
  revise();
});
on("input", ".option", (option) => {
  const [slider, field] = option.querySelectorAll("input");
  field.value = option.querySelector("output").value = slider.value;
  if ("previewed" in option.dataset) preview();
});
onClick(".option [data-reset]", (button) => {
  button.closest(".option").querySelector("[name]").value = "";
  revise();
});

/** One request at a time; when it lands, the next catches up with the slider. */
function preview() {
  const seen = byId("seen");
  if (!seen) return;
  const wanted = new URL(`?${queryOf(options())}`, seen.src).href;
  seen.onload = seen.onerror = preview;
  if (seen.complete && seen.src !== wanted) seen.src = wanted;
}

onClick("#refine", () =>
  go(async () => {
    const method = pendingMethod();
    const full = method && (await call("POST", `${here().api}/revisions`, formOf({ method, top: 1 })));
    return call("POST", `${full ? `/api/v1/searches/${full.id}` : here().api}/feedback`, { round: Number((full || here()).round) });
  }),
);
onClick("[data-go]", ({ dataset }) => go(() => call("POST", `${here().api}/${dataset.go}`)));
onClick("[data-better]", ({ dataset }) => revise({ method: dataset.better }));
onClick("[data-unfilter]", ({ dataset }) => revise(Object.fromEntries(dataset.unfilter.split(" ").map((name) => [name, null]))));
onClick("[data-add-example]", () => revise({ picture_id: currentCard().dataset.id, ...shownPosition() }));
onClick("[data-drop]", (button) => revise({ drop: button.closest("li").dataset.example }));
onClick("[data-edit]", (button) => {
  const { example, selection } = button.closest("li").dataset;
  const boxes = Object.fromEntries(JSON.parse(selection));
  editSelection(button.querySelector("img").dataset.whole, boxes, (chosen) => revise({ example, ...chosen }));
});
onClick("[data-collect-relevant]", () =>
  attempt(() => save().then(() => collect({ search: here().api.split("/").pop(), round: Number(here().round) }))),
);
onClick("[data-save-as-tag]", ({ dataset }) =>
  attempt(() => save().then(() => saveAsTag(here().api.split("/").pop(), { name: dataset.saveAsTag, round: Number(here().round) }))),
);
onClick("[data-saving]", (link, event) => {
  if (isSaved()) return;
  event.preventDefault();
  attempt(() => save().then(() => link.click()));
});

function explain(card) {
  const link = card?.querySelector("[data-why]");
  if (!link) return;
  attempt(async () => {
    const page = await fetchPage(link.href);
    why.lastElementChild.replaceChildren(...page.querySelectorAll("main > :not(#unreachable, [data-page-only])"));
    why.showModal();
    why.scrollTop = 0;
  });
}
onClick("[data-why], [data-explain]", (control, event) => {
  event.preventDefault();
  explain(control.closest(".card") ?? currentCard());
});
onKeys(["w"], () => explain(currentCard()));
onKeys(["r"], () => byId("refine").click());
onKeys(["u"], () => document.querySelector("[data-go^=undo]")?.click());
takeUp();
confirmMatches((url, page) => {
  history.replaceState(null, "", url);
  swapIn(page);
  scrollTo({ top: 0 });
  takeUp();
}, revise);
