// Parts of a page marked [data-live] are fetched again for as long as the server marks them so.
// The event "fetched" gives each fresh page to scripts that update other parts in their own way.

import { fetchPage, pause } from "./api.js";

const FOCUSABLE = "a, button, input";

export async function keepLive() {
  while (document.querySelector("[data-live]")) {
    await pause(document.querySelector("[data-state=running]") ? 500 : 1500);
    if (document.hidden) continue;
    const page = await fetchPage(location.href).catch((error) => {
      document.querySelector("#unreachable span").textContent = error.message;
    });
    document.body.classList.toggle("unreachable", !page); // It may only be restarting, so go on.
    if (page) document.dispatchEvent(new CustomEvent("fetched", { detail: page }));
    for (const part of page ? document.querySelectorAll("[data-live]") : []) {
      swap(part, page.getElementById(part.id));
    }
  }
}

export function swap(old, fresh) {
  if (!fresh || old.isEqualNode(fresh) || old.querySelector(":active")) return;
  const focused = [...old.querySelectorAll(FOCUSABLE)].find((each) => each === document.activeElement);
  old.replaceWith(fresh);
  [...fresh.querySelectorAll(FOCUSABLE)].find((each) => each.isEqualNode(focused ?? null))?.focus({ preventScroll: true });
}
