// The map's page: loading it, and what the user does with its pictures.

import { collect } from "./albums.js";
import { attempt, call, element, fetchBytes, onClick, pause, search } from "./api.js";
import { spread, startTag } from "./examples.js";
import { onKeys } from "./keys.js";
import { Grid } from "./map-grid.js";
import { listen } from "./map-input.js";
import { MapView } from "./map-view.js";

const [map, bar] = ["map", "selection"].map((id) => document.getElementById(id));
const [canvas, waiting, lasso] = ["canvas", ".waiting", "[data-lasso]"].map((selector) => map.querySelector(selector));
const { collection, method } = map.dataset;
const isUpright = canvas.clientHeight > canvas.clientWidth;
const pictures = (count) => `${count.toLocaleString()} picture${count === 1 ? "" : "s"}`;

/** A large collection's map is laid out by a job, which this waits for. */
async function load() {
  for (;;) {
    const grid = new Grid(await fetchBytes(map.dataset.points), isUpright);
    if (grid.count) return grid;
    const { job } = await call("GET", map.dataset.themes);
    const link = job && element("a", { href: job.url }, job.state === "running" ? "See how far that is" : "Retry it on its page");
    if (job) waiting.replaceChildren(job.state === "running" ? "Laying out the map… " : "The job that lays out the map has stopped. ", link);
    else waiting.replaceChildren("The map is laid out once the collection has pictures, and they are indexed.");
    await pause(3000);
  }
}

function setUp(grid) {
  const dimsUnlit = "lights" in map.dataset;
  const view = new MapView(canvas, grid, { dimsUnlit });
  const isLassoOn = () => lasso.ariaPressed === "true";
  let names = new Map();

  function showSelection() {
    const count = grid.selectedIds().length;
    bar.hidden = !count;
    bar.querySelector("strong").textContent = `${count.toLocaleString()} selected`;
    view.redraw();
  }

  function select(tiles, isOn) {
    grid.select(view.level, new Set(tiles.map(({ tile }) => tile)), isOn);
    showSelection();
  }

  function clear() {
    grid.selected.fill(0);
    grid.noteSelection();
    showSelection();
  }

  /** So that Back returns to the same place, with the same selection. */
  function remember() {
    history.replaceState({ isUpright, x: view.x, y: view.y, scale: view.scale, selected: grid.selectedIds() }, "");
  }

  function restore({ selected, ...place }) {
    const ids = new Set(selected);
    grid.ids.forEach((id, at) => (grid.selected[at] = ids.has(id)));
    grid.noteSelection();
    if (place.isUpright === isUpright) view.show(place);
    showSelection();
  }

  function open({ at }, { ctrlKey, metaKey }) {
    const address = `/pictures/${grid.ids[at]}`;
    if (ctrlKey || metaKey) return window.open(address);
    remember();
    location.assign(address);
  }

  function sayWhatIsInTheMiddle() {
    const found = view.tileAt(view.middle);
    const parts = found && [names.get(grid.themes[found.at]), pictures(view.level.sizes[found.tile]), grid.lit[found.at] && "lit"];
    map.querySelector("[data-middle]").textContent = parts ? parts.filter(Boolean).join(", ") : "No picture";
  }

  const asExamples = () => (remember(), { collection, method, picture_id: spread(grid.selectedIds()) });
  const toggle = (found) => select([found], !view.level.selected[found.tile]);
  listen(view, { isLassoOn, open, toggle, encircle: (tiles) => select(tiles, true), moved: sayWhatIsInTheMiddle });
  onClick("[data-lasso]", () => (lasso.ariaPressed = String(!isLassoOn())));
  onClick("[data-zoom]", ({ dataset }) => view.zoom(2 ** Number(dataset.zoom)));
  onClick("[data-fit]", () => view.fit());
  onClick("#selection [data-clear]", clear);
  onClick("#selection [data-add]", () => attempt(() => collect({ pictures: grid.selectedIds() }, clear)));
  onClick("#selection [data-search]", () => attempt(() => search(asExamples())));
  onClick("#selection [data-start-tag]", () => attempt(() => startTag(asExamples())));
  onKeys(["escape"], clear);
  addEventListener("pagehide", remember);
  if (history.state?.scale) restore(history.state);

  waiting.replaceChildren();
  document.getElementById("count").textContent = dimsUnlit ? `${grid.litCount.toLocaleString()} of ${pictures(grid.count)} lit` : pictures(grid.count);
  const label = ({ themes }) => {
    const middles = grid.middles();
    names = new Map(themes.map(({ id, name }) => [id, name]));
    view.labels = themes.filter(({ id }) => middles.has(id)).map(({ id, name }) => ({ name, cell: middles.get(id) }));
    view.redraw();
  };
  call("GET", map.dataset.themes).then(label, () => {}); // The map is of use without names.
}

load().then(setUp, ({ message }) => waiting.replaceChildren(message));
