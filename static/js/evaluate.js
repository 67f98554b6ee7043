// Starting a run for each ticked method.

import { attempt, call } from "./api.js";
import { followCollection } from "./choices.js";

async function start(data) {
  const url = `/api/v1/collections/${encodeURIComponent(data.get("collection"))}/evaluations`;
  const number = (name) => (data.get(name) ? Number(data.get(name)) : null);
  const setup = { protocol: data.get("protocol"), k: number("k"), seed: number("seed"), queries: number("queries") };
  setup.rerank = JSON.parse(data.get("rerank") || "null");
  const runs = [];
  for (const method of data.getAll("method")) runs.push(await call("POST", url, { method, ...setup }));
  if (!runs.length) throw new Error("Tick at least one method.");
  const together = `/evaluations/compare?${runs.map(({ id }) => `id=${id}`).join("&")}`;
  location.assign(runs.length > 1 ? together : runs[0].url);
}

const form = document.getElementById("evaluate");
if (form) {
  followCollection(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => start(new FormData(form)));
  });
}
