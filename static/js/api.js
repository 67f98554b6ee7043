// Calling the JSON API, and telling the user when that fails.

import { handOnPointerPlace } from "./pointer.js";

const SIGNED_OUT = "You have been signed out.";
const tokenIn = (page) => page.querySelector("meta[name=csrf-token]")?.content;
const toastBox = document.getElementById("toast");
let token = tokenIn(document);
let toastTimer;

/** A status of 0 means that no answer came. */
const failure = (message, status) => Object.assign(new Error(message), { status });

const refusal = ({ status }, answer) => failure(status === 401 ? SIGNED_OUT : (answer?.error?.message ?? `The server answered ${status}.`), status);

const reach = (url, request) =>
  fetch(url, request).catch(() => {
    throw failure(navigator.onLine ? "The server can't be reached." : "You are offline.", 0);
  });

/** `body` is FormData, or anything else to send as JSON. */
export async function call(method, url, body, mayRenewToken = true) {
  const headers = token ? { "X-CSRFToken": token } : {};
  const isJson = body !== undefined && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const sent = isJson ? JSON.stringify(body) : body;
  const response = await reach(url, { method, headers, body: sent, keepalive: isJson && sent.length < 30_000 });
  const answer = await response.json().catch(() => null);
  const { ok, status } = response;
  if (ok) return answer;
  if (status === 403 && mayRenewToken) {
    token = tokenIn(await fetchPage("/")); // Another tab has signed in afresh.
    return call(method, url, body, false);
  }
  throw refusal(response, answer);
}

export async function fetchFile(url) {
  const response = await reach(url);
  if (!response.ok) throw refusal(response, await response.json().catch(() => null));
  return response;
}

export const fetchBytes = async (url) => (await fetchFile(url)).arrayBuffer();

export async function fetchPage(url) {
  const response = await reach(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (new URL(response.url).pathname === "/sign-in") throw failure(SIGNED_OUT, 401);
  if (!response.ok) throw failure(page.querySelector("main .panel p")?.textContent ?? response.statusText, response.status);
  return page;
}

/** An array becomes a repeated field. */
export function formOf(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null && value !== "") form.append(name, value);
  }
  return form;
}

export const queryOf = (fields) => new URLSearchParams(formOf(fields));

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** `link` is {href, textContent}. */
export function toast(message, link) {
  // All but the uppermost dialog is inert, and lies beneath it.
  (document.activeElement.closest("dialog[open]") ?? document.querySelector("dialog[open]") ?? document.body).append(toastBox);
  toastBox.replaceChildren(message, ...(link ? [" ", element("a", link)] : []));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toastBox.replaceChildren(), (link ? 6000 : 3000) + 80 * message.length);
}

export function report({ message, status }) {
  const signIn = { href: `/sign-in?${queryOf({ next: location.pathname + location.search })}`, textContent: "Sign in again" };
  toast(message, status === 401 && signIn);
}

let lastWork = Promise.resolve();
let waiting = [];

/**
 * Do what the user asked for, showing the wait and any failure. Wishes take turns, but one that
 * comes from the same control as one that is under way is a double click.
 */
export function attempt(work) {
  const control = document.activeElement;
  if (waiting.includes(control)) return lastWork;
  waiting.push(control);
  document.body.classList.add("busy");
  toastBox.replaceChildren();
  return (lastWork = lastWork
    .then(work)
    .catch(report)
    .finally(() => {
      waiting = waiting.slice(1);
      document.body.classList.toggle("busy", waiting.length > 0);
    }));
}

export async function follow(answer) {
  location.assign((await answer).url);
}

/** The page that follows has the results, so the answer needn't. */
export async function search(fields) {
  const quick = Boolean(fields.image) && fields.method === "auto";
  const { url, method } = await call("POST", "/api/v1/searches", formOf({ ...fields, top: 1, ...(quick && { quick }) }));
  if (quick) handOnPointerPlace();
  location.assign(quick && method !== fields.method ? `${url}&then=${fields.method}` : url);
}

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

export const onClick = (selector, handle) => on("click", selector, handle);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
