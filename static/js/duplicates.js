// Working through groups of duplicates. Decisions change the page in place, and the focus stays.

import { attempt, call, fetchPage, onClick, toast } from "./api.js";
import { compare } from "./comparison.js";
import "./gallery.js";
import { onKeys } from "./keys.js";
import { keepLive } from "./live.js";
import { step, viewer } from "./viewer.js";

const groups = () => [...document.querySelectorAll(".group")];
const currentGroup = () => document.activeElement.closest(".group");
let decisions = Promise.resolve();

function focusOn(group, pictureId) {
  const card = group?.querySelector(`.card[data-id="${pictureId}"]`) ?? group?.querySelector(".card");
  card?.querySelector(".frame").focus({ preventScroll: true });
  group?.scrollIntoView({ block: "nearest" });
}

/** Past either end of the page, it turns the page. */
function stepGroup(by) {
  const [every, group] = [groups(), currentGroup()];
  const next = group ? every[every.indexOf(group) + by] : every.find((each) => each.getBoundingClientRect().top > 0);
  if (next) return focusOn(next);
  const link = document.querySelector(`.pager [rel=${by > 0 ? "next" : "prev"}]`);
  if (link) decisions.then(() => location.assign(`${link.href}#${by > 0 ? "first" : "last"}`));
}

async function refresh() {
  const fresh = (await fetchPage(location.href)).getElementById("results");
  const [old, group, { scrollY }] = [document.getElementById("results"), currentGroup(), window];
  const [place, pictureId] = [groups().indexOf(group), document.activeElement.closest(".card")?.dataset.id];
  old.replaceWith(fresh);
  scrollTo(0, scrollY);
  if (group) focusOn(document.getElementById(group.id) ?? groups()[place] ?? groups().at(-1), pictureId);
  if (!("live" in old.dataset)) keepLive();
}

onClick("[data-decide]", (button) => {
  const { decide, json, key } = button.dataset;
  decisions = attempt(async () => {
    try {
      await call(...decide.split(" "), json && JSON.parse(json));
    } finally {
      await refresh(); // Also if the group has changed, so that the owner sees how.
    }
    if (key === "d") toast("Dismissed.", { href: "?dismissed", textContent: "See or undo" });
  });
});
onClick("[data-compare]", (button) => compare(button.closest(".group"), document.activeElement.closest(".card")));

/** A key that is held down must not decide one group after another. */
function onGroupKey(key, handle) {
  onKeys([key], ({ repeat }) => {
    if (viewer.open || !currentGroup()) return false;
    if (!repeat) handle(currentGroup());
  });
}

onGroupKey("a", (group) => {
  group.querySelector("[data-key=a]:not(.primary)")?.click();
  stepGroup(1);
});
onGroupKey("d", (group) => group.querySelector("[data-key=d]")?.click());
onGroupKey("c", (group) => group.querySelector("[data-key=c]").click());
onGroupKey("t", () => document.activeElement.closest(".card")?.querySelector("[data-key=t]")?.click());
onKeys(["j"], () => (viewer.open ? step(1) : stepGroup(1)));
onKeys(["k"], () => (viewer.open ? step(-1) : stepGroup(-1)));

if (["#first", "#last"].includes(location.hash)) {
  focusOn(groups().at(location.hash === "#first" ? 0 : -1));
  history.replaceState(null, "", location.pathname + location.search);
}
