// Downloading a tag's sidecars. A plain link could tell neither what was left out nor why it failed.

import { attempt, element, fetchFile, onClick, toast } from "./api.js";

const KEPT_MILLISECONDS = 60_000;

onClick("[data-sidecars]", (link, event) => {
  event.preventDefault();
  attempt(async () => {
    const response = await fetchFile(link.href);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: link.download }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
    const [written, leftOut] = ["Written", "Left-Out"].map((name) => Number(response.headers.get(`Sidecars-${name}`)));
    const why = leftOut ? " “Left out.txt” in the zip says why." : "";
    toast(`Wrote ${written.toLocaleString()} sidecar${written === 1 ? "" : "s"}, and left out ${leftOut.toLocaleString()}.${why}`);
  });
});
