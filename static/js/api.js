// Calling the JSON API, and telling the user when that fails.

const token = document.querySelector("meta[name=csrf-token]")?.content;
const toastBox = document.getElementById("toast");
let toastTimer;

const reach = (url, request) =>
  fetch(url, request).catch(() => {
    throw new Error("The server can't be reached.");
  });

/** `body` is FormData, or anything else to send as JSON. */
export async function call(method, url, body) {
  const headers = token ? { "X-CSRFToken": token } : {};
  const isJson = body !== undefined && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const request = { method, headers, body: isJson ? JSON.stringify(body) : body, keepalive: isJson };
  const response = await reach(url, request);
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const { status } = response;
  throw Object.assign(new Error(answer?.error?.message ?? `The server answered ${status}.`), { status });
}

export async function fetchPage(url) {
  const response = await reach(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || response.redirected) {
    const reason = response.redirected ? "You are signed out." : page.querySelector("main .panel p")?.textContent;
    throw new Error(reason ?? response.statusText);
  }
  return page;
}

/** An array becomes a repeated field. */
export function formOf(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null) form.append(name, value);
  }
  return form;
}

export function toast(message) {
  toastBox.textContent = message;
  toastBox.togglePopover(false);
  toastBox.showPopover(); // Shown afresh, it lies above any open dialog.
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toastBox.togglePopover(false), 3000 + 80 * message.length);
}

/** Do what the user asked for, one thing at a time, showing the wait and any failure. */
export async function attempt(work) {
  if (document.body.classList.contains("busy")) return;
  document.body.classList.add("busy");
  toastBox.togglePopover(false);
  try {
    await work();
  } catch (error) {
    toast(error.message);
  } finally {
    document.body.classList.remove("busy");
  }
}

export async function follow(answer) {
  location.assign((await answer).url);
}

export function search(fields) {
  return follow(call("POST", "/api/v1/searches", formOf(fields)));
}

/** Where "More like this" searches from this element, and with which method. */
export function scopeAround(element) {
  return JSON.parse((element.closest("[data-scope]") ?? document.querySelector("[data-scope]")).dataset.scope);
}

export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const element = event.target.closest(selector);
    if (element) handle(element, event);
  });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
