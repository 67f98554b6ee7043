// The import form.

import { attempt, call, follow, formOf } from "./api.js";
import { setUpBrowsing } from "./folders.js";
import { upload } from "./uploading.js";

const form = document.getElementById("import");
const bar = form.querySelector("progress");
const status = form.querySelector("[role=status]");

/** The collection that the name meant when the page was loaded. */
const knownId = () =>
  form.dataset.collectionId ?? [...form.querySelectorAll("datalist option")].find(({ value }) => value === form.elements.collection.value.trim())?.dataset.id;

function showChoices() {
  const methods = form.querySelectorAll("[data-if-new]");
  for (const part of methods) part.disabled = Boolean(knownId());
  if (methods.length) {
    const titles = [...form.querySelectorAll("[name=methods]:checked")].map((box) => box.dataset.title);
    form.querySelector("[data-if-known]").hidden = !knownId();
    form.querySelector("[data-methods]").textContent = knownId() ? "as they are" : titles.join(", ");
  }
  for (const part of form.querySelectorAll("[data-from]")) {
    part.disabled = part.dataset.from !== form.elements.from.value;
  }
}

function uploadFiles(files, fields) {
  return upload("/api/v1/imports", files, { ...fields, total: files.length }, form.dataset.limit, (sent, words) => {
    status.textContent = words;
    bar.value = sent / files.length;
  });
}

async function start() {
  const data = new FormData(form);
  const { files, from, ...fields } = Object.fromEntries([...data.keys()].map((key) => [key, data.getAll(key)]));
  Object.assign(fields, { collection_id: knownId(), methods_if_new: true });
  if (!fields.collection_id && !fields.methods) throw new Error("Choose at least one method.");
  if (fields.archive?.[0].size > form.dataset.limit) throw new Error("That archive is larger than the upload limit.");
  bar.removeAttribute("value");
  bar.hidden = false;
  onbeforeunload = (event) => event.preventDefault();
  try {
    return await (files ? uploadFiles(files, fields) : call("POST", "/api/v1/imports", formOf(fields)));
  } finally {
    onbeforeunload = null;
    bar.hidden = true;
  }
}

/** It gives way to a name that the user has typed. */
let suggested = "";
function suggestName(name) {
  const { collection } = form.elements;
  if (collection.type !== "hidden" && [suggested, ""].includes(collection.value)) collection.value = suggested = name.slice(0, 100);
  showChoices();
}

const withoutEnding = (name) => name.replace(/\.(zip|tar|tgz|tar\.gz)$/i, "");
form.addEventListener("input", ({ target }) => {
  const [file] = target.files ?? [];
  if (target.name === "path") suggestName(withoutEnding(target.value.trim().split(/[\\/]/).filter(Boolean).pop() ?? ""));
  else if (file) suggestName(target.name === "archive" ? withoutEnding(file.name) : file.webkitRelativePath.split("/")[0] || "Uploads");
});
setUpBrowsing(form, (name) => suggestName(withoutEnding(name)));
form.addEventListener("input", showChoices);
addEventListener("pageshow", showChoices);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(() => follow(start()));
});
