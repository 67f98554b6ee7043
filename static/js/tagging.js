// Saving a search as a tag.

import { call, follow } from "./api.js";

/** Asks for a name, and goes to the page that teaches the tag. Call it within `attempt`. */
export async function saveAsTag(searchId, { name: suggested = "", round } = {}) {
  const name = prompt("A name for the tag:", suggested);
  if (!name?.trim()) return;
  await follow(call("POST", "/api/v1/tags", { name, search: searchId, round }));
}
