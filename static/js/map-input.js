// Moving over the map by mouse, touch and keyboard.

const TAP_PIXELS = 6;
const KEY_ZOOM = 1.5;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);
const between = ([x, y], [otherX, otherY] = [x, y]) => [(x + otherX) / 2, (y + otherY) / 2];

/** `open` and `toggle` are given a tile, `encircle` some tiles, and `moved` follows each key. */
export function listen(view, { isLassoOn, open, toggle, encircle, moved }) {
  const { canvas } = view;
  const pointers = new Map();
  const pointOf = ({ offsetX, offsetY }) => [offsetX, offsetY];
  let tap; // Where the only pointer went down, until it has moved away.

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    tap = pointers.size === 1 && pointOf(event);
    view.lasso = tap && (event.shiftKey || isLassoOn()) ? [tap] : [];
  });

  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    if (!pointers.has(event.pointerId)) return canvas.classList.toggle("pointing", Boolean(view.tileAt(point)));
    if (tap && distance(tap, point) < TAP_PIXELS) return;
    tap = false;
    const before = [...pointers.values()];
    const now = [...pointers.set(event.pointerId, point).values()];
    if (view.lasso.length) {
      view.lasso.push(point);
      return view.redraw();
    }
    const [from, to] = [between(...before), between(...now)];
    view.pan(to[0] - from[0], to[1] - from[1]);
    if (now.length > 1) view.zoom(distance(...now) / (distance(...before) || 1), to);
  });

  const release = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const [isMeant, isSelecting] = [event.type === "pointerup", view.lasso.length > 0];
    const tile = isMeant && tap && view.tileAt(tap);
    if (tile) (isSelecting ? toggle : open)(tile, event);
    else if (isMeant && !tap && isSelecting) encircle(view.tilesInLasso());
    view.lasso = [];
    view.redraw();
  };
  for (const type of ["pointerup", "pointercancel"]) canvas.addEventListener(type, release);

  const onWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A touchpad's pinch comes as small steps of a wheel, with Control.
    view.zoom(Math.exp(-Math.max(Math.min(pixels * (event.ctrlKey ? 5 : 1), 250), -250) / 400), pointOf(event));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });

  canvas.addEventListener("keydown", (event) => {
    const { key, shiftKey } = event;
    const [tile, step] = [view.tileAt(view.middle), view.level.span * view.scale * (shiftKey ? 5 : 1)];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) view.pan(...ARROWS[key].map((each) => each * step));
    else if (key === "+" || key === "=") view.zoom(KEY_ZOOM);
    else if (key === "-") view.zoom(1 / KEY_ZOOM);
    else if (key === "0") view.fit();
    else if (key === "Enter") tile && open(tile, event);
    else if (key.toLowerCase() === "s" || key === " ") tile && toggle(tile);
    else return;
    event.preventDefault();
    moved();
  });
}
