// Saying yes or no for a tag: on the cards of a page that lists one, and among a picture's facts.

import { attempt, call, fetchPage, onClick, report } from "./api.js";
import { onKeys } from "./keys.js";
import { swap } from "./live.js";
import { currentCard, mirrorMark, step } from "./viewer.js";

const listed = document.querySelector("[data-tagging]")?.dataset.tagging;
const cardsOf = (id) => document.querySelectorAll(`[data-tagging] .card[data-id="${id}"]`);
/** By picture id: "relevant", "irrelevant", or "" for a mark that was taken back. */
const unsaved = new Map();
let saving = Promise.resolve();

function post(tag, marks) {
  const body = { relevant: [], irrelevant: [], cleared: [] };
  for (const [id, mark] of marks) body[mark || "cleared"].push(Number(id));
  return call("POST", `${tag}/marks`, body);
}

/** Clicks that come while one save is under way go together in the next. Failed ones go again. */
async function send() {
  const sent = new Map(unsaved);
  if (!sent.size) return;
  try {
    await post(listed, sent);
    for (const [id, mark] of sent) if (unsaved.get(id) === mark) unsaved.delete(id);
  } finally {
    for (const [id, mark] of sent) for (const card of cardsOf(id)) card.classList.toggle("unsaved", unsaved.get(id) === mark);
  }
}

const save = () => (saving = saving.then(send, send));

function show(id, mark) {
  for (const card of cardsOf(id)) {
    card.dataset.mark = mark;
    for (const button of card.querySelectorAll("[data-toggle]")) button.ariaPressed = String(button.dataset.toggle === mark);
  }
  mirrorMark();
}

function setMark(card, mark) {
  if (!card) return;
  const { id } = card.dataset;
  show(id, mark);
  unsaved.set(id, mark);
  save().then(() => showFacts(id), (error) => report({ ...error, message: `That answer isn't saved yet. ${error.message}` }));
}

/** Brings a picture's tags up to date, if its facts are on view. */
async function showFacts(id) {
  const shown = () => [...document.querySelectorAll(`[data-tags]:has([data-picture="${id}"])`)].filter((each) => each.offsetParent);
  if (!shown().length) return;
  const page = await fetchPage(`/pictures/${id}/facts`);
  for (const each of shown()) swap(each, page.querySelector("[data-tags]").cloneNode(true));
}

function nextQuestions() {
  return attempt(async () => {
    await save();
    const page = await fetchPage(location.href);
    const fresh = page.querySelector(".questions");
    if (!fresh) return location.reload();
    const wasOnCard = Boolean(currentCard());
    document.querySelector("dialog[open]")?.close();
    document.querySelector(".questions").replaceWith(fresh);
    swap(document.getElementById("tag-state"), page.getElementById("tag-state"));
    document.dispatchEvent(new Event("cards"));
    scrollTo({ top: 0 });
    if (wasOnCard) fresh.querySelector(".frame").focus({ preventScroll: true });
  });
}

function noToTheRest() {
  for (const { dataset } of document.querySelectorAll(".questions .card[data-mark='']")) {
    show(dataset.id, "irrelevant");
    unsaved.set(dataset.id, "irrelevant");
  }
  nextQuestions();
}

onClick("[data-say]", (button) => {
  const { tag, picture } = button.closest("[data-tag]").dataset;
  const mark = button.ariaPressed === "true" ? "" : button.dataset.say;
  attempt(async () => {
    await save();
    await post(tag, [[picture, mark]]);
    if (tag === listed) show(picture, mark);
    await showFacts(picture);
    document.querySelector(`[data-tag="${CSS.escape(tag)}"] [data-say="${button.dataset.say}"]`)?.focus();
  });
});

if (listed) {
  onClick("[data-toggle]", (button, { detail }) => {
    const card = button.closest(".card") ?? currentCard();
    if (detail < 2) setMark(card, card.dataset.mark === button.dataset.toggle ? "" : button.dataset.toggle);
  });
  for (const [key, mark] of Object.entries({ y: "relevant", n: "irrelevant", x: "" })) {
    onKeys([key], () => {
      setMark(currentCard(), mark);
      step(1);
    });
  }
  addEventListener("online", () => save().catch(report));
  addEventListener("pagehide", () => unsaved.size && post(listed, unsaved));
}
if (document.querySelector(".questions")) {
  // A double click would otherwise answer the next page unseen.
  onClick("[data-no-to-rest]", (_, { detail }) => detail < 2 && noToTheRest());
  onClick("[data-next-questions]", nextQuestions);
  onKeys(["a"], ({ repeat }) => repeat || noToTheRest());
  onKeys(["r"], nextQuestions);
}
