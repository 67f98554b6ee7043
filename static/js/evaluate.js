// Starting a run for each ticked method.

import { attempt, call } from "./api.js";
import { followCollection } from "./choices.js";

async function start(data) {
  if (!data.has("method")) throw new Error("Tick at least one method.");
  const url = `/api/v1/collections/${encodeURIComponent(data.get("collection"))}/comparisons`;
  data.delete("collection");
  const { evaluations: runs } = await call("POST", url, data);
  const together = `/evaluations/compare?${runs.map(({ id }) => `id=${id}`).join("&")}`;
  location.assign(runs.length > 1 ? together : runs[0].url);
}

const form = document.getElementById("evaluate");
if (form) {
  const showChoices = () => {
    for (const fields of form.querySelectorAll("[data-protocol]")) fields.disabled = fields.dataset.protocol !== form.elements.protocol.value;
  };
  followCollection(form);
  form.addEventListener("input", showChoices);
  addEventListener("pageshow", showChoices);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => start(new FormData(form)));
  });
}
