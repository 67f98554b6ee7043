// More pictures arrive as the user scrolls. The address counts them, so Back and reload keep the place.

import { fetchPage, onClick, report } from "./api.js";

let loading;
const watcher = new IntersectionObserver(([link]) => link.isIntersecting && loadMore(), { rootMargin: "1500px" });

export function watchForMore() {
  watcher.disconnect();
  const link = document.getElementById("more");
  if (link) watcher.observe(link);
}

export function loadMore() {
  const link = document.getElementById("more");
  return link && (loading ??= append(link).catch(report).finally(() => (loading = null)));
}

async function append(link) {
  const page = await fetchPage(link.href);
  if (!link.isConnected) return setTimeout(watchForMore);
  for (const section of page.querySelectorAll("[data-section]")) {
    const last = link.previousElementSibling;
    if (last?.dataset.section !== section.dataset.section) link.before(section);
    else last.querySelector(".gallery").append(...section.querySelector(".gallery").children);
  }
  const [next, address] = [page.getElementById("more"), new URL(location)];
  const shown = Number(link.dataset.count) + Number((next ?? link).dataset.count);
  address.searchParams.set("shown", shown);
  history.replaceState(history.state, "", address);
  if (next) Object.assign(link, { href: next.getAttribute("href") }).dataset.count = shown;
  else link.remove();
  document.dispatchEvent(new Event("cards"));
  setTimeout(watchForMore);
}

onClick("#more", (_, event) => {
  event.preventDefault();
  loadMore();
});
addEventListener("online", watchForMore);
watchForMore();
