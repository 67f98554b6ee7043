// The import form. Many files go up in batches that share one job.

import { attempt, call, follow, formOf } from "./api.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 64 * 2 ** 20;
const form = document.getElementById("import");
const bar = form.querySelector("progress");
const status = form.querySelector("[role=status]");

/** The collection that the name meant when the page was loaded. */
const knownId = () =>
  form.dataset.collectionId ?? [...form.querySelectorAll("datalist option")].find(({ value }) => value === form.elements.collection.value.trim())?.dataset.id;

function showChoices() {
  const methods = form.querySelector("[data-if-new]");
  if (methods) form.querySelector("[data-if-known]").hidden = !(methods.disabled = Boolean(knownId()));
  for (const part of form.querySelectorAll("[data-from]")) {
    part.disabled = part.dataset.from !== form.elements.from.value;
  }
}

function* batchesOf(files, maxBytes) {
  let batch = [];
  let bytes = 0;
  for (const file of files) {
    if (batch.length === BATCH_FILES || (batch.length && bytes + file.size > maxBytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    bytes += file.size;
  }
  yield batch;
}

async function upload(files, fields) {
  let job;
  let sent = 0;
  for (const batch of batchesOf(files, Math.min(BATCH_BYTES, form.dataset.limit / 2))) {
    status.textContent = `Uploaded ${sent.toLocaleString()} of ${files.length.toLocaleString()}`;
    bar.value = sent / files.length;
    const body = formOf({ ...fields, job: job?.id, total: files.length });
    for (const file of batch) body.append("files", file, file.webkitRelativePath || file.name);
    job = await call("POST", "/api/v1/imports", body);
    sent += batch.length;
  }
  return job;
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
    return await (files ? upload(files, fields) : call("POST", "/api/v1/imports", formOf(fields)));
  } finally {
    onbeforeunload = null;
    bar.hidden = true;
  }
}

form.addEventListener("input", showChoices);
addEventListener("pageshow", showChoices);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(() => follow(start()));
});
