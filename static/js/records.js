// Attaching a spreadsheet, after a preview.

import { attempt, call, element, formOf } from "./api.js";
import { onChosen } from "./receive.js";

const MISSES_SHOWN = 1000;
const form = document.getElementById("records");
const part = (selector) => form.querySelector(selector);
const { encoding } = form.elements;
let file;

function fill(region, columns, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  region.querySelector("thead").replaceChildren(line("th", columns));
  region.querySelector("tbody").replaceChildren(...rows.map((cells) => line("td", cells)));
  region.hidden = !rows.length;
}

const notice = (text, kind = "") => element("p", { className: `notice ${kind}` }, text);

function encodingNotice(isGuess) {
  const reading = `This file isn't Unicode. It is read as ${encoding.selectedOptions[0].text}${isGuess ? ", which is a guess" : ""}.`;
  return notice(`${reading} If the cells below look wrong, choose another encoding.`, "warning");
}

function show(answer) {
  const { applied, columns, matched, first_matches: matches, misses, affected_cells: affected } = answer;
  const needsCheck = !applied && affected.length > 0;
  if (needsCheck) encoding.value = answer.encoding; // Attaching then confirms the guess.
  part("[data-encoding]").hidden = applied || !(needsCheck || encoding.value);
  fill(part("[data-affected]"), ["Line", "Column", "Text"], needsCheck ? affected.map(({ line, column, text }) => [line, column, text]) : []);
  fill(part("[data-matches]"), [answer.file_column, ...columns], matches.map(({ path, fields }) => [path, ...columns.map((name) => fields[name])]));
  fill(part("[data-misses]"), ["Line", "Name", "Why"], misses.slice(0, MISSES_SHOWN).map(Object.values));
  const counts = `${matched.toLocaleString()} ${applied ? "attached" : "to attach"}, ${misses.length.toLocaleString()} left out.`;
  part("[data-notices]").replaceChildren(
    notice(`${file.name}: ${counts}${applied ? "" : " Nothing has changed yet."}`),
    ...answer.notes.map((note) => notice(note)),
    ...(needsCheck ? [encodingNotice(answer.encoding_is_guess)] : []),
  );
  part(".primary").hidden = applied || !matched;
  part("[data-preview]").hidden = false;
}

async function send(preview) {
  part("[data-preview]").hidden = true;
  try {
    const chosen = encoding.value;
    const answer = await call("POST", form.dataset.api, formOf({ file, preview, encoding: chosen }));
    if (preview && encoding.value !== chosen) await send(true); // Arrow keys change it faster than answers come.
    else show(answer);
  } catch (error) {
    if (error.status === 400) part("[data-encoding]").hidden = false; // Another encoding may mend it.
    throw error;
  }
}

onChosen(part("[type=file]"), ([chosen]) =>
  attempt(async () => {
    file = new File([await chosen.arrayBuffer()], chosen.name); // What is attached is what was previewed.
    encoding.value = "";
    await send(true);
  }),
);
encoding.addEventListener("change", () => attempt(() => send(true)));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(() => send(false));
});
