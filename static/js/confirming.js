// Best match takes longer than the method that ranks for it, so that method's results come first.
// The full results replace them only when that moves nothing that the user is pointing at or using.

import { call, element, fetchPage, formOf, report } from "./api.js";
import { here } from "./marks.js";
import { pointerPlace } from "./pointer.js";

const THUMBNAILS = 4;

function isPointing() {
  const place = pointerPlace();
  return place && document.elementFromPoint(...place)?.closest("#results :is(.gallery, a, button, select, input, summary)");
}

/** The method that the user asked for, if the page shows only the first results so far. */
export const pendingMethod = () => new URLSearchParams(location.search).get("then");

function verdict({ results, has_copy: hasCopy }) {
  const found = results.filter((each) => each.match);
  if (found.length) return found[0].tier === "same picture" ? "The same picture is here." : `Confirmed: ${found[0].tier}.`;
  return hasCopy === false ? "No copy of this picture is here." : "The search has finished.";
}

/** `replace` shows a page that has been fetched. `revise` searches again, with the user's marks. */
export async function confirmMatches(replace, revise) {
  const method = pendingMethod();
  if (!method) return;
  const [results, bar] = [document.getElementById("results"), document.getElementById("confirmed")];
  results.dataset.scope = JSON.stringify({ ...JSON.parse(results.dataset.scope), method });
  for (const form of ["query", "ask"]) document.getElementById(form).elements.method.value = method;
  document.getElementById("about-method").textContent = document.querySelector(`#ask option[value="${CSS.escape(method)}"]`)?.dataset.about ?? "";

  let isInUse = false;
  for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, () => (isInUse = true), { capture: true });
  document.addEventListener("cards", () => results.isConnected || bar.replaceChildren());
  bar.replaceChildren("Looking for the original…");
  let answer, page;
  try {
    answer = await call("POST", `${here().api}/revisions`, formOf({ method, top: THUMBNAILS }));
    page = await fetchPage(answer.url);
  } catch (error) {
    bar.replaceChildren();
    return report(error);
  }
  const replaceIfIdle = () => results.isConnected && !isInUse && !isPointing() && replace(answer.url, page);
  replaceIfIdle();
  if (!results.isConnected) return;
  const pictures = answer.results.filter((each) => each.match).map((each) => element("img", { src: `/pictures/${each.id}/thumbnail`, alt: each.path }));
  const onclick = () => (results.querySelector("#marks:not([hidden])") ? revise({ method }) : replace(answer.url, page));
  bar.replaceChildren(...pictures, verdict(answer), element("button", { type: "button", className: "small", onclick }, "Show the full results"));
  addEventListener("pointermove", () => bar.matches(":hover") || replaceIfIdle());
}
