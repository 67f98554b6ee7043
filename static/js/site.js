// What every page can do through attributes alone.

import { attempt, call, on, onClick, search, toast } from "./api.js";
import { scopeAround } from "./ask.js";
import { keepLive } from "./live.js";
import { positionOf } from "./positions.js";

function perform(element, request, body) {
  const { confirm: question, then } = element.dataset;
  if (question && !confirm(question)) return;
  attempt(async () => {
    const [verb, ...addresses] = request.split(" ");
    let answer;
    for (const address of addresses) answer = await call(verb, address, body);
    if (answer?.message) sessionStorage.setItem("message", answer.message);
    if (then === "reload") location.reload();
    else location.assign(then === "follow" ? answer.url : then);
  });
}

onClick("[data-call]", (button) => {
  const { call: request, json, ask } = button.dataset;
  const body = json && JSON.parse(json);
  if (ask) {
    const [[field, old]] = Object.entries(body);
    if (!(body[field] = prompt(ask, old))) return;
  }
  perform(button, request, body);
});

on("submit", "[data-send]", (form, event) => {
  event.preventDefault();
  const fields = new FormData(form);
  perform(form, form.dataset.send, "asJson" in form.dataset ? Object.fromEntries(fields) : fields);
});

onClick("[data-like]", (button) => attempt(() => search({ ...scopeAround(button), picture_id: button.dataset.like, ...positionOf(button) })));
onClick("[data-expand]", (button) => (button.ariaExpanded = String(button.ariaExpanded !== "true")));

// Going back, unlike following the link, returns to the very place.
onClick("[data-back]", (link, event) => {
  if (history.length < 2 || !document.referrer.startsWith(link.href.split("?")[0] + "?")) return;
  event.preventDefault();
  history.back();
});

const openMenus = () => [...document.querySelectorAll("details.menu[open], #marks[open]")];
document.addEventListener("pointerdown", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target) || Boolean(target.closest("dialog"));
});
document.addEventListener("keydown", ({ key }) => {
  for (const menu of key === "Escape" && !document.querySelector("dialog[open]") ? openMenus() : []) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

if (sessionStorage.getItem("message")) toast(sessionStorage.getItem("message"));
sessionStorage.removeItem("message");
keepLive();
