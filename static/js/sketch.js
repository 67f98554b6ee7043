// The sketch pad, whose results follow the pen.

import { attempt, call, formOf, pause, search } from "./api.js";

const PEN_WIDTH = 6;
const SHOWN = 12;
const MIN_MILLISECONDS_APART = 250;

/** `scope` says where to search. */
export function setUpSketching(opener, scope) {
  const dialog = document.getElementById("sketch");
  const part = (selector) => dialog.querySelector(selector);
  const [canvas, status, list, indexButton] = ["canvas", "[role=status]", "ol", "[data-index]"].map(part);
  const paper = canvas.getContext("2d");
  const states = [[]]; // Each is a list of strokes, so that Clear can be undone too.
  let drawing;
  let isStale = false;
  let isAsking = false;

  const strokes = () => states.at(-1);
  const fields = async () => {
    const png = await new Promise((resolve) => canvas.toBlob(resolve));
    return { ...scope(), method: "contour", image: new File([png], "Sketch.png") };
  };

  function redraw() {
    Object.assign(paper, { fillStyle: "#fff", lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round" });
    paper.fillRect(0, 0, canvas.width, canvas.height);
    for (const stroke of strokes()) paper.stroke(stroke);
    part("[data-undo]").disabled = states.length === 1;
    part("[data-clear]").disabled = part("[data-search]").disabled = !strokes().length;
    isStale = true;
    catchUp();
  }

  /** One request at a time; when it lands, the next catches up with the pen. */
  async function catchUp() {
    if (isAsking) return;
    for (isAsking = true; isStale; await pause(MIN_MILLISECONDS_APART)) {
      isStale = false;
      try {
        show(strokes().length && (await call("POST", "/api/v1/previews", formOf({ ...(await fields()), top: SHOWN }))));
      } catch (error) {
        show(null);
        status.textContent = error.message;
        if (indexButton) indexButton.parentElement.hidden = error.status !== 409;
      }
    }
    isAsking = false;
  }

  function show(answer) {
    const results = answer && strokes().length ? answer.results : [];
    const missed = Object.keys(answer?.not_searched ?? {}).join(", ");
    const verdict = answer?.is_poor ? "Nothing is much like this yet." : "The nearest shapes";
    status.textContent = results.length ? `${verdict}${missed && ` (not searched: ${missed})`}` : status.dataset.hint;
    if (indexButton) indexButton.parentElement.hidden = !missed;
    list.replaceChildren(
      ...results.map(({ id, path }) => {
        const item = document.createElement("li");
        item.append(Object.assign(new Image(), { src: `/pictures/${id}/thumbnail`, alt: path, title: path }));
        return item;
      }),
    );
  }

  function placeOf({ clientX, clientY }) {
    const { left, top, width } = canvas.getBoundingClientRect();
    // Kept off the rim, where ink would be taken for the background.
    const onPaper = (length) => Math.min(Math.max((length * canvas.width) / width, PEN_WIDTH), canvas.width - PEN_WIDTH);
    return [onPaper(clientX - left), onPaper(clientY - top)];
  }

  function change(edit) {
    drawing = null;
    edit();
    redraw();
  }
  const undo = () => states.length > 1 && change(() => states.pop());

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || drawing) return;
    canvas.setPointerCapture(event.pointerId);
    drawing = { pointer: event.pointerId, stroke: new Path2D() };
    drawing.stroke.moveTo(...placeOf(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerId !== drawing?.pointer) return;
    if (!strokes().includes(drawing.stroke)) states.push([...strokes(), drawing.stroke]);
    drawing.stroke.lineTo(...placeOf(event));
    redraw();
  });
  canvas.addEventListener("lostpointercapture", ({ pointerId }) => {
    if (pointerId === drawing?.pointer) drawing = null;
  });
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (dialog.open && key === "z" && (ctrlKey || metaKey)) undo();
  });
  part("[data-undo]").onclick = undo;
  part("[data-clear]").onclick = () => change(() => states.push([]));
  part("[data-search]").onclick = () => attempt(async () => search(await fields()));
  indexButton?.addEventListener("click", () =>
    attempt(async () => {
      const chosen = scope().collection;
      for (const { name } of (await call("GET", "/api/v1/collections")).collections) {
        if (chosen.length && !chosen.includes(name)) continue;
        await call("PUT", `/api/v1/collections/${encodeURIComponent(name)}/methods/contour`);
      }
      indexButton.parentElement.hidden = true;
      status.textContent = "Indexing has begun. Draw on, and results will follow.";
    }),
  );
  opener.addEventListener("click", () => {
    dialog.showModal();
    redraw();
  });
}
