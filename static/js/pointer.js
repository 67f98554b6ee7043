// Where the mouse is. A new page isn't told until it moves, so the page before hands that on.

const KEY = "pointer";
let place = JSON.parse(sessionStorage.getItem(KEY));
sessionStorage.removeItem(KEY);

for (const type of ["pointermove", "drop"]) {
  addEventListener(type, ({ pointerType, clientX, clientY }) => (place = pointerType === "touch" ? null : [clientX, clientY]), { capture: true });
}
document.documentElement.addEventListener("pointerleave", () => (place = null));

export const pointerPlace = () => place;
export const handOnPointerPlace = () => sessionStorage.setItem(KEY, JSON.stringify(place));
