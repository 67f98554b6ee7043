// Attaching a spreadsheet, after a preview.

import { attempt, call, element, formOf } from "./api.js";
import { onChosen } from "./receive.js";

const MISSES_SHOWN = 1000;
const form = document.getElementById("records");
const part = (selector) => form.querySelector(selector);
let file;

function fill(region, columns, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  region.querySelector("thead").replaceChildren(line("th", columns));
  region.querySelector("tbody").replaceChildren(...rows.map((cells) => line("td", cells)));
  region.hidden = !rows.length;
}

async function send(preview) {
  part("[data-preview]").hidden = true;
  const { columns, matched, first_matches: matches, misses } = await call("POST", form.dataset.api, formOf({ file, preview }));
  fill(part("[data-matches]"), ["File", ...columns], matches.map(({ path, fields }) => [path, ...columns.map((name) => fields[name])]));
  fill(part("[data-misses]"), ["Line", "Name", "Why"], misses.slice(0, MISSES_SHOWN).map(Object.values));
  const counts = `${matched.toLocaleString()} ${preview ? "to attach" : "attached"}, ${misses.length.toLocaleString()} left out.`;
  part(".notice").textContent = `${file.name}: ${counts}${preview ? " Nothing has changed yet." : ""}`;
  part(".primary").hidden = !preview || !matched;
  part("[data-preview]").hidden = false;
}

onChosen(part("[type=file]"), ([chosen]) =>
  attempt(async () => {
    file = new File([await chosen.arrayBuffer()], chosen.name); // What is attached is what was previewed.
    await send(true);
  }),
);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(() => send(false));
});
