// Pictures that are chosen, or dropped or pasted anywhere on the page.

export function onChosen(input, handle) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // So that choosing the same file again is a change.
    if (files.length) handle(files);
  });
}

export function onDroppedOrPasted(handle) {
  const showTarget = (shown) => document.body.classList.toggle("dropping", shown);
  const receive = (event, files) => {
    if (!files.length) return;
    event.preventDefault();
    handle([...files]);
  };
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    showTarget(true);
  });
  document.addEventListener("dragleave", (event) => showTarget(Boolean(event.relatedTarget)));
  document.addEventListener("drop", (event) => {
    showTarget(false);
    receive(event, event.dataTransfer.files);
  });
  document.addEventListener("paste", (event) => receive(event, event.clipboardData.files));
}
