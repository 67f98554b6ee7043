// A list of themes that is behind its collection asks for an update, and is then drawn again.

import { call, fetchPage, pause, report } from "./api.js";
import { swap } from "./live.js";

const list = () => document.getElementById("themes");

async function update() {
  for (let wait = 1000; list()?.dataset.update; wait = Math.min(1.5 * wait, 15_000)) {
    await call("GET", list().dataset.update);
    swap(list(), (await fetchPage(location.href)).getElementById("themes"));
    await pause(wait);
  }
}

// Leaving the page cuts a request off, which is nothing to report.
update().catch((error) => error.status && report(error));
