// Drawing the part of the map that is in view. A frame's work depends on the screen, not on the collection.

import { Thumbnails } from "./map-thumbnails.js";

const MAX_SCALE = 260; // In pixels a cell.
const MAX_TILES = 1200; // On a very large screen, the tiles are larger.
const LEAST_TILE = matchMedia("(pointer: coarse), (width < 40rem)").matches ? 44 : 30;
const UNLIT_OPACITY = 0.16;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class MapView {
  /** Each has a `name`, and a `cell` to stand at. */
  labels = [];
  /** The points of a lasso that is being drawn, in pixels. */
  lasso = [];
  #isDue = false;

  constructor(canvas, grid, { dimsUnlit }) {
    Object.assign(this, { canvas, grid, dimsUnlit, context: canvas.getContext("2d") });
    this.thumbnails = new Thumbnails(grid, () => this.redraw());
    this.#resize();
    this.fit();
    new ResizeObserver(() => this.#resize()).observe(canvas);
    for (const type of ["focus", "blur", "keydown"]) canvas.addEventListener(type, () => this.redraw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#resize());
  }

  get level() {
    return this.grid.level(Math.max(LEAST_TILE, Math.sqrt((this.width * this.height) / MAX_TILES)) / this.scale);
  }

  get #fittingScale() {
    const { left, top, right, bottom } = this.grid.bounds;
    const room = (length) => Math.max(length - 1.5 * LEAST_TILE, length / 2);
    return Math.min(room(this.width) / (right - left), room(this.height) / (bottom - top), MAX_SCALE);
  }

  fit() {
    const { left, top, right, bottom } = this.grid.bounds;
    this.show({ x: (left + right) / 2, y: (top + bottom) / 2, scale: this.#fittingScale });
  }

  /** Puts a cell in the middle, as far as the map reaches. */
  show({ x, y, scale }) {
    const { left, top, right, bottom } = this.grid.bounds;
    Object.assign(this, { x: clamp(x, left, right), y: clamp(y, top, bottom), scale: this.#allowed(scale) });
    this.redraw();
  }

  pan(right, down) {
    this.show({ x: this.x - right / this.scale, y: this.y - down / this.scale, scale: this.scale });
  }

  /** What lies at the point stays there. */
  zoom(factor, point = this.middle) {
    const [[x, y], scale] = [this.#cellAt(point), this.#allowed(this.scale * factor)];
    this.show({ x: x - (point[0] - this.width / 2) / scale, y: y - (point[1] - this.height / 2) / scale, scale });
  }

  get middle() {
    return [this.width / 2, this.height / 2];
  }

  tileAt(point) {
    const [x, y] = this.#cellAt(point);
    return this.level.within({ left: x, right: x, top: y, bottom: y })[0];
  }

  /** The tiles whose middles lie inside the lasso. */
  tilesInLasso() {
    const [path, half] = [this.#lassoPath(), this.level.span / 2];
    this.context.resetTransform();
    return this.#tilesInView().filter(({ x, y }) => this.context.isPointInPath(path, ...this.#pointOf(x + half, y + half)));
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#draw();
    });
  }

  #allowed(scale) {
    return clamp(scale, 0.8 * this.#fittingScale, MAX_SCALE);
  }

  #cellAt([left, top]) {
    return [this.x + (left - this.width / 2) / this.scale, this.y + (top - this.height / 2) / this.scale];
  }

  #pointOf(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  #tilesInView() {
    const [[left, top], [right, bottom]] = [this.#cellAt([0, 0]), this.#cellAt([this.width, this.height])];
    return this.level.within({ left, top, right, bottom });
  }

  #lassoPath() {
    const path = new Path2D();
    for (const point of this.lasso) path.lineTo(...point);
    path.closePath();
    return path;
  }

  #resize() {
    const { canvas } = this;
    Object.assign(this, { width: canvas.clientWidth, height: canvas.clientHeight, density: Math.min(devicePixelRatio, 2) });
    Object.assign(canvas, { width: this.width * this.density, height: this.height * this.density });
    this.accent = getComputedStyle(canvas).color;
    this.redraw();
  }

  #draw() {
    const { context, grid, level, density } = this;
    const [tiles, side] = [this.#tilesInView(), level.span * this.scale];
    const gap = clamp(side / 30, 1, 5);
    const boxOf = ({ x, y }) => [...this.#pointOf(x, y).map((each) => Math.round(each + gap / 2)), Math.round(side - gap), Math.round(side - gap)];
    context.setTransform(density, 0, 0, density, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    context.fillStyle = "#8885";
    for (const tile of tiles) {
      const bitmap = this.thumbnails.get(tile.at);
      context.globalAlpha = this.dimsUnlit && !grid.lit[tile.at] ? UNLIT_OPACITY : 1;
      if (bitmap) context.drawImage(bitmap, ...boxOf(tile));
      else context.fillRect(...boxOf(tile));
    }
    Object.assign(context, { fillStyle: this.accent, strokeStyle: this.accent, lineWidth: 3 });
    for (const box of tiles.filter(({ tile }) => level.selected[tile]).map(boxOf)) {
      context.globalAlpha = 0.35;
      context.fillRect(...box);
      context.globalAlpha = 1;
      context.strokeRect(...box);
    }
    context.globalAlpha = 1;
    if (this.lasso.length) context.stroke(this.#lassoPath());
    else if (!this.dimsUnlit && level.span > 1 && this.scale < 3 * this.#fittingScale) this.#drawLabels();
    if (this.canvas.matches(":focus-visible")) this.#drawCursor();

    const remoteness = ({ x, y, at }) => Math.hypot(x - this.x, y - this.y) - 1e5 * grid.lit[at];
    const wanted = tiles.map((tile) => [remoteness(tile), tile.at]).sort(([one], [other]) => one - other);
    this.thumbnails.want(wanted.map(([, at]) => at), side * density);
    this.canvas.ariaBusy = String(!this.thumbnails.isIdle);
  }

  /** A label that would cover an earlier one is left out. */
  #drawLabels() {
    const { context } = this;
    const drawn = [];
    Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    for (const { name, cell } of this.labels) {
      const [[x, y], width] = [this.#pointOf(...cell), context.measureText(name).width + 12];
      if (drawn.some((other) => Math.abs(other.x - x) < (other.width + width) / 2 + 12 && Math.abs(other.y - y) < 40)) continue;
      drawn.push({ x, y, width });
      context.fillStyle = "#000b";
      context.beginPath();
      context.roundRect(x - width / 2, y - 10, width, 20, 10);
      context.fill();
      context.fillStyle = "#fff";
      context.fillText(name, x, y + 1);
    }
  }

  #drawCursor() {
    for (const [strokeStyle, lineWidth] of [["#000", 6], ["#fff", 3]]) {
      Object.assign(this.context, { strokeStyle, lineWidth });
      this.context.beginPath();
      this.context.arc(...this.middle, 10, 0, 2 * Math.PI);
      this.context.stroke();
    }
  }
}
