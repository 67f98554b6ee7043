// What the browser remembers. Where storage is forbidden or full, it simply doesn't.

export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`lookalike:${key}`));
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    if (value == null) localStorage.removeItem(`lookalike:${key}`);
    else localStorage.setItem(`lookalike:${key}`, JSON.stringify(value));
  } catch {}
}

/** A setting of the gallery goes in a cookie, so that the server draws the next page right at once. */
export const rememberView = (name, value) => (document.cookie = `lookalike-${name}=${value}; path=/; max-age=34560000; samesite=lax`);
