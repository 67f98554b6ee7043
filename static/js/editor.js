// Drawing the crop and the ignored boxes, by mouse, touch or keyboard.

const dialog = document.getElementById("editor");
const form = dialog.querySelector("form");
const surface = dialog.querySelector(".canvas");
const [picture, drawing] = dialog.querySelector(".boxed").children;
const list = dialog.querySelector(".boxes");
const SMALLEST = 0.01;

/** Each is {kind: "crop" or "ignore", sides: [left, top, right, bottom]}, in fractions. */
let boxes = [];
let onDone;

/** `selection` and what `done` gets are {crop, ignore}, with boxes as the API writes them. */
export function editSelection(src, selection, done) {
  boxes = ["crop", "ignore"].flatMap((kind) =>
    [selection[kind] ?? []].flat().map((text) => ({ kind, sides: text.split(",").map(Number) })),
  );
  onDone = done;
  picture.src = src;
  show();
  dialog.showModal();
}

function add(sides) {
  const box = { kind: form.elements.tool.value, sides };
  boxes = [...boxes.filter(({ kind }) => kind === "ignore" || kind !== box.kind), box];
  return box;
}

function draw() {
  const path = (className, d) => {
    const element = document.createElementNS(drawing.namespaceURI, "path");
    element.setAttribute("class", className);
    element.setAttribute("d", d);
    return element;
  };
  drawing.replaceChildren(
    ...boxes.flatMap(({ kind, sides: [left, top, right, bottom] }) => {
      const outline = `M${left} ${top}H${right}V${bottom}H${left}Z`;
      return [...(kind === "crop" ? [path("shade", `M0 0H1V1H0Z${outline}`)] : []), path(kind, outline)];
    }),
  );
}

function show() {
  draw();
  list.replaceChildren(...boxes.map(rowFor));
}

function rowFor(box) {
  const row = dialog.querySelector("template").content.cloneNode(true);
  row.querySelector("strong").textContent = box.kind === "crop" ? "Search, %" : "Ignore, %";
  row.querySelectorAll("input").forEach((input, side) => {
    input.value = Math.round(box.sides[side] * 1000) / 10;
    input.oninput = () => {
      box.sides[side] = Math.round(Number(input.value) * 1000) / 100_000;
      draw();
    };
  });
  row.querySelector("button").onclick = () => {
    boxes = boxes.filter((each) => each !== box);
    show();
    dialog.querySelector("[data-add]").focus();
  };
  return row;
}

function pointOf(event) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  const fractions = [(event.clientX - left) / width, (event.clientY - top) / height];
  return fractions.map((value) => Math.round(Math.min(Math.max(value, 0), 1) * 1000) / 1000);
}

surface.onpointerdown = (down) => {
  const [x0, y0] = pointOf(down);
  let box;
  surface.setPointerCapture(down.pointerId);
  surface.onpointermove = (move) => {
    const [x1, y1] = pointOf(move);
    if (Math.min(Math.abs(x1 - x0), Math.abs(y1 - y0)) < SMALLEST) return;
    box ??= add([]);
    box.sides = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    draw();
  };
};
surface.onlostpointercapture = (event) => {
  if (event.target !== surface) return;
  surface.onpointermove = null;
  show();
};
picture.onload = () => picture.style.setProperty("--shape", picture.naturalWidth / picture.naturalHeight);

dialog.querySelector("[data-add]").onclick = () => {
  add([0.25, 0.25, 0.75, 0.75]);
  show();
  list.lastElementChild.querySelector("input").focus();
};
dialog.querySelector("[data-cancel]").onclick = () => dialog.close();
form.onsubmit = (event) => {
  event.preventDefault(); // If the server refuses the boxes, they are still there to mend.
  const written = (wanted) => boxes.filter(({ kind }) => kind === wanted).map(({ sides }) => sides.join());
  onDone({ crop: written("crop"), ignore: written("ignore") });
};
