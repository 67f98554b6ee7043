// Choosing collections and filters.

import { call, element, on, queryOf } from "./api.js";

const boxesOf = (form) => [...form.querySelectorAll("[type=checkbox][name=collection]")];
export const ticked = (form) => boxesOf(form).filter((box) => box.checked);
export const searched = (form) => (ticked(form).length ? ticked(form) : boxesOf(form));
const filterFields = (form) => [...form.querySelectorAll("[data-filter]")];

/** As the API takes it. No names means all collections. */
export function scopeOf(form) {
  const filters = filterFields(form).map(({ name, value }) => [name, value]);
  return { collection: ticked(form).map((box) => box.value), ...Object.fromEntries(filters) };
}

export function setScope(form, { ids, filters = {} }) {
  for (const box of boxesOf(form)) box.checked = ids.includes(Number(box.dataset.id));
  for (const field of filterFields(form)) field.value = filters[field.name] ?? "";
  showScope(form);
}

export function showScope(form) {
  const isEverywhere = (form.elements.everywhere.checked = !ticked(form).length);
  const names = isEverywhere && boxesOf(form).length > 1 ? "All collections" : searched(form).map((box) => box.value).join(", ");
  form.querySelector("[data-scope-name]").textContent = names + (filterFields(form).some(({ value }) => value) ? ", filtered" : "");
}

on("input", ".scope", (_, { target }) => {
  const boxes = boxesOf(target.form);
  if (target.name === "everywhere") for (const box of boxes) box.checked = !target.checked && box === boxes[0];
  showScope(target.form);
});

const suggestions = document.body.appendChild(element("datalist", { id: "suggestions" }));

/** Folders and places are suggested one level at a time. */
async function suggest(field) {
  const [typed, by] = [field.value, field.dataset.counted];
  const within = ["folder", "place"].includes(by) ? typed.replace(/\/?[^/]*$/, "") : "";
  const query = queryOf({ by, within, collection: scopeOf(field.form).collection });
  const answer = await call("GET", `/api/v1/counts?${query}`).catch(() => null);
  if (!answer || field.value !== typed) return;
  field.setAttribute("list", suggestions.id);
  suggestions.replaceChildren(...Object.keys(answer.counts).map((name) => new Option(name)));
}
for (const type of ["focusin", "input"]) on(type, "[data-counted]", suggest);
