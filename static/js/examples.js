// Starting from some of a group's pictures, as examples.

import { call, formOf } from "./api.js";
import { saveAsTag } from "./tagging.js";

const MAX_EXAMPLES = 20;

/** At most MAX_EXAMPLES of the ids, from all through the list. */
export function spread(ids) {
  const count = Math.min(ids.length, MAX_EXAMPLES);
  return Array.from({ length: count }, (_, number) => ids[Math.floor((number * ids.length) / count)]);
}

/** `fields` are those of a search. */
export async function startTag(fields, name) {
  const { id } = await call("POST", "/api/v1/searches", formOf({ ...fields, top: 1 }));
  await saveAsTag(id, { name });
}
