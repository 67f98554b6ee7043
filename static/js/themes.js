// The page of a collection's themes, one of which can fill an album or start a tag.

import { collect } from "./albums.js";
import { attempt, onClick } from "./api.js";
import { startTag } from "./examples.js";
import "./theme-updates.js";

const themeOf = (button) => JSON.parse(button.closest("[data-theme]").dataset.theme);

onClick("[data-theme-album]", (button) =>
  attempt(async () => {
    const { id, name } = themeOf(button);
    await collect({ theme: id });
    document.querySelector("#albums [name=name]").value = name.replaceAll(/[/\\]/g, "-");
  }),
);
onClick("[data-theme-tag]", (button) => {
  const { name, collection, method, typical } = themeOf(button);
  attempt(() => startTag({ collection, method, picture_id: typical }, name));
});
