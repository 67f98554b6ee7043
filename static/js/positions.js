// A position is a frame or a page, as the API takes it: {time} or {page}. {} stands for the whole file.

/** The position that an element names in its data attributes. */
export function positionOf({ dataset: { time, page } }) {
  if (page) return { page: Number(page) };
  return time ? { time: Number(time) } : {};
}

export function setPosition(element, position) {
  for (const key of ["time", "page"]) {
    if (key in position) element.dataset[key] = position[key];
    else delete element.dataset[key];
  }
}

export const isSame = (one, other) => one.time === other.time && one.page === other.page;

/** The address of a card's "thumbnail" or "preview" at a position. */
export function addressAt(card, file, position) {
  const version = new URL(card.querySelector("[data-view]").dataset.view, location).searchParams.get("v");
  return `/pictures/${card.dataset.id}/${file}?${new URLSearchParams({ v: version, ...position })}`;
}

/** Makes a card show another frame or page, without what belonged to the one before. */
export function moveCard(card, position) {
  if (isSame(positionOf(card), position)) return;
  const [frame, image, badge] = [".frame", "img", ".position bdi"].map((each) => card.querySelector(each));
  for (const each of [card, card.querySelector("[data-like]")]) setPosition(each, position);
  for (const each of card.querySelectorAll(".shared, .part, .hits")) each.remove();
  for (const name of ["region", "match", "moved"]) delete card.dataset[name];
  image.removeAttribute("srcset");
  image.src = addressAt(card, "thumbnail", position);
  frame.dataset.view = addressAt(card, "preview", position);
  frame.search = new URLSearchParams(position);
  badge.dataset.short = shortName(position);
  badge.textContent = position.page ? `page ${position.page}` : `at ${clock(position.time)}`;
}

export const shortName = ({ time, page }) => (page ? `p. ${page}` : clock(time));

/** Formats a time to the nearest second, as 1:05 or as 1:01:05. */
export function clock(time) {
  const seconds = Math.round(time);
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rest)}`;
}
