// The form for many queries at once.

import { attempt, follow } from "./api.js";
import { onChosen, onDroppedOrPasted } from "./receive.js";
import { scopeOf, showScope } from "./scope.js";
import { upload } from "./uploading.js";

const form = document.getElementById("queries");
const show = (_, words) => (form.querySelector("[role=status]").textContent = words);
const send = (files) => attempt(() => follow(upload("/api/v1/originals", files, scopeOf(form), form.dataset.limit, show)));

for (const input of form.querySelectorAll("[type=file]")) onChosen(input, send);
onDroppedOrPasted(send);
showScope(form);
form.addEventListener("submit", (event) => event.preventDefault());
