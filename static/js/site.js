// What every page can do through attributes alone.

import { attempt, call, follow, formOf, onClick } from "./api.js";
import { keepLive } from "./live.js";

function perform(element, request, body) {
  const { confirm: question, then } = element.dataset;
  if (question && !confirm(question)) return;
  attempt(async () => {
    const answer = await call(...request.split(" "), body);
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

// "More like this" searches where the nearest [data-searches] says, with its method.
onClick("[data-like]", (button) => {
  const scope = button.closest("[data-searches]") ?? document.querySelector("[data-searches]");
  const fields = formOf({ picture_id: button.dataset.like, method: scope.dataset.method });
  attempt(() => follow(call("POST", scope.dataset.searches, fields)));
});

keepLive();
