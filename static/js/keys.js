// Keyboard shortcuts, which rest while the user types or is in another dialog than the viewer.

const shortcuts = new Map();

/** `handle` returns false to leave the key to the browser. */
export function onKeys(keys, handle) {
  for (const key of keys) shortcuts.set(key, handle);
}

document.addEventListener("keydown", (event) => {
  const handle = shortcuts.get(event.key?.toLowerCase());
  const isElsewhere = event.target.closest("input:not([data-parts], [data-seek]), select, .menu[open], dialog:not(#viewer)");
  if (!handle || isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  if (handle(event) !== false) event.preventDefault();
});
