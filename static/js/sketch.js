// The sketch pad, whose results follow the pen.

import { attempt, call, element, formOf, pause, search } from "./api.js";
import { scopeOf, searched } from "./scope.js";

const PEN_WIDTH = 6;
const SHOWN = 12;
const MIN_MILLISECONDS_APART = 250;

/** `form` says where to search. */
export function setUpSketching(opener, form) {
  const dialog = document.getElementById("sketch");
  const part = (selector) => dialog.querySelector(selector);
  const [canvas, status, list, indexButton] = ["canvas", "[role=status]", "ol", "[data-index]"].map(part);
  const paper = canvas.getContext("2d");
  const states = [[]]; // Each is a list of strokes, so that Clear can be undone too.
  let drawing;
  let isStale = false;
  let isAsking = false;

  const lacking = () => searched(form).filter((box) => !box.dataset.methods.split(" ").includes("contour"));
  const canSearch = () => lacking().length < searched(form).length;
  const strokes = () => states.at(-1);
  const fields = () => {
    // Not toBlob, which Chromium may put off for a second.
    const png = Uint8Array.from(atob(canvas.toDataURL().split(",")[1]), (char) => char.charCodeAt(0));
    return { ...scopeOf(form), method: "contour", image: new File([png], "Sketch.png") };
  };

  function redraw() {
    Object.assign(paper, { fillStyle: "#fff", lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round" });
    paper.fillRect(0, 0, canvas.width, canvas.height);
    for (const stroke of strokes()) paper.stroke(stroke);
    part("[data-undo]").disabled = states.length === 1;
    part("[data-clear]").disabled = !strokes().length;
    part("[data-search]").disabled = !strokes().length || !canSearch();
    isStale = true;
    catchUp();
  }

  /** One request at a time; when it lands, the next catches up with the pen. */
  async function catchUp() {
    if (isAsking) return;
    for (isAsking = true; isStale; await pause(MIN_MILLISECONDS_APART)) {
      isStale = false;
      try {
        show(strokes().length && canSearch() && (await call("POST", "/api/v1/previews", formOf({ ...fields(), top: SHOWN }))));
      } catch (error) {
        show(null);
        status.textContent = error.message;
      }
    }
    isAsking = false;
  }

  function show(answer) {
    const results = answer && strokes().length ? answer.results : [];
    const missed = lacking().map((box) => box.value).join(", ");
    const verdict = answer?.is_poor ? "Nothing is much like this yet." : "The nearest shapes.";
    const note = missed && `Not indexed for sketches: ${missed}.`;
    status.textContent = `${results.length ? verdict : canSearch() ? status.dataset.hint : ""} ${note}`;
    if (indexButton) indexButton.parentElement.hidden = !missed;
    const images = results.map(({ id, path }) => element("img", { src: `/pictures/${id}/thumbnail`, alt: path, title: path }));
    list.replaceChildren(...images.map((image) => element("li", {}, image)));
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
  part("[data-search]").onclick = () => attempt(() => search(fields()));
  indexButton?.addEventListener("click", () =>
    attempt(async () => {
      for (const box of lacking()) {
        await call("PUT", `/api/v1/collections/${encodeURIComponent(box.value)}/methods/contour`);
        box.dataset.methods += " contour";
      }
      indexButton.parentElement.hidden = true;
      status.textContent = "Indexing has begun. Keep drawing, and results will follow.";
    }),
  );
  opener.addEventListener("click", () => {
    dialog.showModal();
    redraw();
  });
}
