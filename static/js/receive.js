// Pictures that are chosen, or dropped or pasted anywhere on the page.

export function onChosen(input, handle) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // So that choosing the same file again is a change.
    if (files.length) handle(files);
  });
}

let receiver;

/** The last caller's `handle` gets them. */
export function onDroppedOrPasted(handle) {
  receiver = handle;
}

const showTarget = (shown) => document.body.classList.toggle("dropping", shown);
const isOwnField = ({ target }) => target.matches?.("input[type=file]");
let isOwnDrag = false;

function receive(event, files) {
  if (!receiver || !files.length || isOwnDrag || isOwnField(event)) return;
  event.preventDefault();
  receiver([...files]);
}

document.addEventListener("dragstart", () => (isOwnDrag = true));
document.addEventListener("dragend", () => (isOwnDrag = false));
document.addEventListener("dragover", (event) => {
  if (!receiver || isOwnDrag || !event.dataTransfer.types.includes("Files")) return;
  showTarget(!isOwnField(event));
  if (!isOwnField(event)) event.preventDefault();
});
document.addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
document.addEventListener("drop", (event) => {
  showTarget(false);
  receive(event, event.dataTransfer.files);
});
document.addEventListener("paste", (event) => receive(event, event.clipboardData.files));
