// The map's thumbnails. Only those in view are fetched, and they are kept as small square bitmaps.

const AT_ONCE = 6;
const SIDES = [96, 192, 384];
const MAX_PIXELS = 32e6;
const RETRY_MILLISECONDS = 30_000;

export class Thumbnails {
  #kept = new Map(); // The least lately drawn comes first.
  #pixels = 0;
  #loading = new Set();
  #failedAt = new Map();
  #wanted = [];

  constructor(grid, onLoad) {
    Object.assign(this, { grid, onLoad });
  }

  get isIdle() {
    return !this.#loading.size;
  }

  get(at) {
    const bitmap = this.#kept.get(at);
    if (bitmap && this.#kept.delete(at)) this.#kept.set(at, bitmap);
    return bitmap;
  }

  /** These pictures, at about so many pixels, replace the ones that were waiting. The first go first. */
  want(pictures, pixels) {
    const side = SIDES.find((each) => each >= 0.85 * pixels) ?? SIDES.at(-1);
    const isDue = (at) => !(this.#kept.get(at)?.width >= side || performance.now() < this.#failedAt.get(at) + RETRY_MILLISECONDS);
    this.#wanted = pictures.filter((at) => isDue(at) && !this.#loading.has(at)).reverse();
    while (this.#wanted.length && this.#loading.size < AT_ONCE) this.#load(this.#wanted.pop(), side);
  }

  async #load(at, side) {
    this.#loading.add(at);
    try {
      const response = await fetch(`/pictures/${this.grid.ids[at]}/thumbnail?v=${this.grid.versions[at]}`);
      const whole = await createImageBitmap(await response.blob());
      const { width, height } = whole;
      const short = Math.min(width, height);
      const sized = { resizeWidth: side, resizeHeight: side, resizeQuality: "medium" };
      const square = await createImageBitmap(whole, (width - short) / 2, (height - short) / 2, short, short, sized);
      whole.close();
      this.#keep(at, square);
    } catch {
      this.#failedAt.set(at, performance.now()); // Its tile stays blank.
    }
    this.#loading.delete(at);
    this.onLoad();
  }

  #keep(at, bitmap) {
    this.#drop(at);
    this.#kept.set(at, bitmap);
    this.#pixels += bitmap.width ** 2;
    while (this.#pixels > MAX_PIXELS) this.#drop(this.#kept.keys().next().value);
  }

  #drop(at) {
    const bitmap = this.#kept.get(at);
    this.#pixels -= (bitmap?.width ?? 0) ** 2;
    this.#kept.delete(at);
    bitmap?.close();
  }
}
