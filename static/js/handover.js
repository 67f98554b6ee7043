// Asking for a title and a note, before pictures are downloaded as one HTML file.

import { element, onClick } from "./api.js";

const dialog = document.getElementById("handover");
const form = dialog.querySelector("[data-options]");

onClick("[data-handover]", ({ dataset }) => {
  if (dialog.open) return;
  // A form's fields replace the query of its address, so that has to become fields too.
  const { pathname, searchParams } = new URL(dataset.handover, location.href);
  for (const old of form.querySelectorAll("[type=hidden]")) old.remove();
  for (const [name, value] of searchParams) form.append(element("input", { type: "hidden", name, value }));
  form.action = pathname;
  form.elements.private.checked = false;
  form.hidden = Number(dataset.count) > Number(dialog.dataset.limit);
  dialog.querySelector("[data-too-many]").hidden = !form.hidden;
  dialog.showModal();
});

form.addEventListener("submit", () => dialog.close());
