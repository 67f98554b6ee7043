// Choosing collections and a folder.

import { call } from "./api.js";

/** Returns a function that reads the choice: {collection: [names], folder}. No names means all. */
export function setUpScope(form, onChange = () => {}) {
  const { everywhere, folder } = form.elements;
  const boxes = [...form.querySelectorAll("[name=collection]")];
  const ticked = () => boxes.filter((box) => box.checked);
  const searched = () => (ticked().length ? ticked() : boxes);

  function show() {
    everywhere.checked = !ticked().length;
    const names = everywhere.checked && boxes.length > 1 ? "all collections" : searched().map((box) => box.value).join(", ");
    form.querySelector("[data-scope-name]").textContent = folder.value ? `${names} › ${folder.value}` : names;
    onChange(searched());
  }

  async function suggestFolders() {
    const lists = searched().map(({ value }) => call("GET", `/api/v1/collections/${encodeURIComponent(value)}/folders`));
    const names = (await Promise.allSettled(lists)).flatMap(({ value }) => value?.folders ?? []);
    folder.list.replaceChildren(...[...new Set(names)].sort().map((name) => new Option(name)));
  }

  form.querySelector(".scope").addEventListener("input", ({ target }) => {
    if (target === everywhere) for (const box of boxes) box.checked = !everywhere.checked && box === boxes[0];
    show();
  });
  folder.addEventListener("focus", suggestFolders);
  addEventListener("pageshow", () => setTimeout(show)); // By then, the form is restored or reset.
  show();
  return () => ({ collection: ticked().map((box) => box.value), folder: folder.value });
}
