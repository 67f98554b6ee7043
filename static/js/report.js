// Enlarging a report's charts and tables, and downloading its charts.

import { element, onClick } from "./api.js";

const dialog = document.getElementById("enlarged");

onClick("[data-enlarge]", (button) => {
  dialog.lastElementChild.replaceChildren(button.closest(".panel").querySelector(".scroller").cloneNode(true));
  dialog.showModal();
});
onClick("[data-download]", (button) => {
  element("a", { href: button.closest(".panel").querySelector("img").src, download: button.dataset.download }).click();
});
