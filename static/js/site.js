// What every page can do through attributes alone.

import { attempt, call, onClick, scopeAround, search, toast } from "./api.js";
import { keepLive } from "./live.js";

function perform(element, request, body) {
  const { confirm: question, then } = element.dataset;
  if (question && !confirm(question)) return;
  attempt(async () => {
    const answer = await call(...request.split(" "), body);
    if (answer.message) sessionStorage.setItem("message", answer.message);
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

document.addEventListener("submit", (event) => {
  const { send, asJson } = event.target.dataset;
  if (!send) return;
  event.preventDefault();
  const fields = new FormData(event.target);
  perform(event.target, send, asJson === undefined ? fields : Object.fromEntries(fields));
});

onClick("[data-like]", (button) => attempt(() => search({ ...scopeAround(button), picture_id: button.dataset.like })));

if (sessionStorage.getItem("message")) toast(sessionStorage.getItem("message"));
sessionStorage.removeItem("message");
keepLive();
