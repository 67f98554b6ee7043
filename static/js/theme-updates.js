// A list of themes that is behind its collection asks for an update, and is then drawn again.

import { call, fetchPage, pause } from "./api.js";
import { swap } from "./live.js";

const list = () => document.getElementById("themes");

async function update() {
  for (let wait = 1000; list()?.dataset.update; wait = Math.min(1.5 * wait, 15_000)) {
    await call("GET", list().dataset.update);
    swap(list(), (await fetchPage(location.href)).getElementById("themes"));
    await pause(wait);
  }
}

// An opened theme has gone if they were found anew. Otherwise the page is of use as it is.
update().catch(({ status }) => status === 404 && location.reload());
