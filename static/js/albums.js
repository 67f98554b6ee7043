// Choosing an album for some pictures.

import { attempt, call, element, onClick, search, toast } from "./api.js";
import { scopeAround } from "./ask.js";
import { recall, remember } from "./memory.js";

const dialog = document.getElementById("albums");

/** `picks` is {pictures}, {search, round} or {theme}, as the API takes them. */
export async function collect(picks, onDone = () => {}) {
  const add = (url, more) =>
    attempt(async () => {
      const album = await call("POST", url, { ...picks, ...more });
      remember("album", album.id);
      dialog.close();
      toast(`${album.name} now has ${album.size.toLocaleString()}.`, { href: album.url, textContent: "Open the album" });
      onDone();
    });
  const buttonFor = ({ id, name, size }) => {
    const onclick = () => add(`/api/v1/albums/${id}/pictures`);
    return element("button", { className: "quiet", onclick }, element("bdi", {}, name), element("span", { className: "muted" }, size.toLocaleString()));
  };
  const { albums } = await call("GET", "/api/v1/albums");
  const last = recall("album");
  const [list, form] = [dialog.querySelector(".choices"), dialog.querySelector("[data-new]")];
  list.replaceChildren(...albums.sort((one, other) => (other.id === last) - (one.id === last)).map(buttonFor));
  form.reset();
  form.onsubmit = (event) => {
    event.preventDefault();
    add("/api/v1/albums", { name: form.elements.name.value });
  };
  // Enter picks the latest album, and typing names a new one.
  list.onkeydown = ({ key }) => /^\S$/u.test(key) && form.elements.name.focus();
  dialog.showModal();
  (list.firstElementChild ?? form.elements.name).focus();
}

onClick("[data-collect]", ({ dataset }) =>
  attempt(() => collect({ pictures: [Number(dataset.collect)] }, () => dataset.then === "reload" && location.reload())),
);
onClick("[data-album]", ({ dataset }) => attempt(() => search({ ...scopeAround(), album: dataset.album })));
