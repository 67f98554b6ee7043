// The text in a picture: showing it in the viewer, with the words that were asked for highlighted, and copying it.

import { attempt, fetchPage, onClick, queryOf, toast } from "./api.js";
import { scopeAround } from "./ask.js";

const viewer = document.getElementById("viewer");
let wanted;

/** The words by which a card was found. */
export const wordsFor = (card) => card.closest("[data-words]")?.dataset.words ?? scopeAround(card).q ?? "";

function scrollToMatch(panel) {
  const [text, mark] = [panel.querySelector("p"), panel.querySelector("mark")];
  if (mark) text.scrollTop = mark.offsetTop - text.clientHeight / 3;
}

/** The highlights go at once. The text stays, out of reach, until the next has come. */
export function clearText() {
  wanted = null;
  viewer.querySelector(".highlights").replaceChildren();
  viewer.querySelector("[data-passage]").inert = true;
}

export async function showText(card, position) {
  const own = (wanted = {});
  const page = await fetchPage(`/pictures/${card.dataset.id}/text?${queryOf({ q: wordsFor(card), ...position })}`).catch(() => null);
  if (wanted !== own) return;
  if (!page) return void (viewer.querySelector("[data-passage]").hidden = true);
  for (const part of [".highlights", "[data-passage]"]) viewer.querySelector(part).replaceWith(page.querySelector(part));
  scrollToMatch(viewer.querySelector("[data-passage]"));
  // A very long picture scrolls to its first match, unless a part of it was ranked.
  if (card.dataset.tile && !card.dataset.region) viewer.querySelector(".highlights polygon")?.scrollIntoView({ block: "center", inline: "center" });
}

onClick("[data-copy-text]", (button) =>
  attempt(async () => {
    const text = button.closest("[data-passage]").querySelector("p");
    // Browsers offer the clipboard only on localhost and HTTPS.
    if (!navigator.clipboard) {
      getSelection().selectAllChildren(text);
      return toast("The text is selected, ready for you to copy.");
    }
    await navigator.clipboard.writeText(text.textContent);
    toast("Text copied.");
  }),
);
document.querySelectorAll("main [data-passage]").forEach(scrollToMatch);
