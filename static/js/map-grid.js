// The map's pictures, each in a cell of its own. From afar, one picture stands for a square of cells.

const BYTES = 16;
const SPANS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048];

export class Grid {
  #levels = new Map();

  /** `buffer` is as the API sends it. An upright grid has its rows and columns swapped. */
  constructor(buffer, isUpright) {
    const data = new DataView(buffer);
    this.count = buffer.byteLength / BYTES;
    const column = (Type, offset) => {
      const values = new Type(this.count);
      for (let at = 0; at < this.count; at++) {
        values[at] = Type === Uint32Array ? data.getUint32(at * BYTES + offset, true) : data.getUint16(at * BYTES + offset, true);
      }
      return values;
    };
    [this.ids, this.themes] = [0, 4].map((offset) => column(Uint32Array, offset));
    [this.x, this.y, this.versions, this.lit] = [isUpright ? 10 : 8, isUpright ? 8 : 10, 12, 14].map((offset) => column(Uint16Array, offset));
    this.litCount = this.lit.reduce((sum, each) => sum + each, 0);
    this.bounds = this.#bounds();
    this.selected = new Uint8Array(this.count);
  }

  #bounds() {
    const box = { left: Infinity, top: Infinity, right: 0, bottom: 0 };
    for (let at = 0; at < this.count; at++) {
      box.left = Math.min(box.left, this.x[at]);
      box.top = Math.min(box.top, this.y[at]);
      box.right = Math.max(box.right, this.x[at] + 1);
      box.bottom = Math.max(box.bottom, this.y[at] + 1);
    }
    return box;
  }

  /** The finest level whose tiles are at least so many cells wide. */
  level(least) {
    const span = SPANS.find((each) => each >= least) ?? SPANS.at(-1);
    if (!this.#levels.has(span)) this.#levels.set(span, new Level(this, span));
    return this.#levels.get(span);
  }

  /** Selects or deselects the pictures of some tiles of a level. If some are lit, only those are selected. */
  select(level, tiles, isOn) {
    const onlyLit = isOn && [...tiles].some((tile) => this.lit[level.shown[tile]]);
    for (let at = 0; at < this.count; at++) if (tiles.has(level.tileOf(at)) && (this.lit[at] || !onlyLit)) this.selected[at] = isOn;
    this.noteSelection();
  }

  noteSelection() {
    for (const level of this.#levels.values()) level.markSelected();
  }

  selectedIds() {
    return [...this.ids.filter((_, at) => this.selected[at])];
  }

  /** For each theme's id, the cell amid its pictures. */
  middles() {
    const members = new Map();
    this.themes.forEach((theme, at) => (members.get(theme) ?? members.set(theme, []).get(theme)).push(at));
    const middle = (own) => {
      const [x, y] = [this.x, this.y].map((values) => Uint16Array.from(own, (at) => values[at]).sort()[own.length >> 1]);
      const distance = (at) => Math.abs(this.x[at] - x) + Math.abs(this.y[at] - y);
      const nearest = own.reduce((best, at) => (distance(at) < distance(best) ? at : best));
      return [this.x[nearest] + 0.5, this.y[nearest] + 0.5];
    };
    return new Map([...members].map(([theme, own]) => [theme, middle(own)]));
  }
}

/** Square tiles of `span` cells. A lit picture stands for its tile, or else the one with the lowest checksum: a fair and lasting choice. */
class Level {
  constructor(grid, span) {
    const { left, top, right, bottom } = grid.bounds;
    Object.assign(this, { grid, span, left: Math.floor(left / span), top: Math.floor(top / span) });
    this.columns = Math.ceil(right / span) - this.left;
    this.rows = Math.ceil(bottom / span) - this.top;
    this.shown = new Int32Array(this.columns * this.rows).fill(-1);
    this.sizes = new Uint32Array(this.shown.length);
    const rank = (at) => grid.versions[at] - 2 ** 16 * grid.lit[at];
    for (let at = 0; at < grid.count; at++) {
      const tile = this.tileOf(at);
      if (!this.sizes[tile]++ || rank(at) < rank(this.shown[tile])) this.shown[tile] = at;
    }
    this.markSelected();
  }

  markSelected() {
    this.selected = new Uint8Array(this.shown.length);
    for (let at = 0; at < this.grid.count; at++) if (this.grid.selected[at]) this.selected[this.tileOf(at)] = 1;
  }

  tileOf(at) {
    return (Math.floor(this.grid.y[at] / this.span) - this.top) * this.columns + Math.floor(this.grid.x[at] / this.span) - this.left;
  }

  /** The tiles with pictures that touch a box of cells, each with its corner. */
  within({ left, top, right, bottom }) {
    const { span, columns } = this;
    const range = (from, to, start, length) => [Math.max(Math.floor(from / span) - start, 0), Math.min(Math.floor(to / span) - start, length - 1)];
    const [[first, last], [upper, lower]] = [range(left, right, this.left, columns), range(top, bottom, this.top, this.rows)];
    const found = [];
    for (let row = upper; row <= lower; row++) {
      for (let column = first; column <= last; column++) {
        const tile = row * columns + column;
        if (this.sizes[tile]) found.push({ tile, at: this.shown[tile], x: (column + this.left) * span, y: (row + this.top) * span });
      }
    }
    return found;
  }
}
