// Choosing a folder of the server by browsing.

import { attempt, call, element, queryOf } from "./api.js";

/** `onChosen` is told a name for the collection. */
export function setUpBrowsing(form, onChosen) {
  const [opener, list, { path }] = [form.querySelector("[data-browse]"), form.querySelector(".listing"), form.elements];
  const listingOf = (place) => call("GET", `/api/v1/server-folders?${queryOf({ path: place })}`);

  function show(listing, chosen = listing.path) {
    const button = ([name, place], className) => {
      const onclick = () => attempt(async () => show(await listingOf(place), place));
      return element("button", { type: "button", className: `quiet ${className}`, onclick }, element("bdi", {}, name));
    };
    path.value = chosen;
    list.replaceChildren(
      ...(listing.parent ? [button(["Up one folder", listing.parent], "up")] : []),
      ...Object.entries(listing.folders).map((each) => button(each, "folder")),
      ...Object.entries(listing.archives).map((each) => button(each, "archive")),
      element("p", { className: "muted" }, `Pictures, videos and PDFs right in this folder: ${listing.pictures.toLocaleString()}`),
    );
    opener.ariaExpanded = String(!(list.hidden = false));
    list.querySelector("button")?.focus();
    list.scrollTop = 0;
    onChosen(listing.collection);
  }

  opener.onclick = () => {
    if (list.hidden) attempt(async () => show(await listingOf(path.value).catch(() => listingOf())));
    else opener.ariaExpanded = String(!(list.hidden = true));
  };
}
