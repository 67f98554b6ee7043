import { attempt, call, fetchBytes, follow, onClick, pause, search, toast } from "./api.js";

/** Waits until the samples are indexed, and returns any job that can't go on. */
async function stalledJob({ collection }) {
  for (let waits = 0; ; await pause(300)) {
    const { jobs } = await call("GET", `/api/v1/jobs?collection=${collection}`);
    const running = jobs.filter((job) => job.state === "running");
    if (!running.length) return jobs.find((job) => job.state !== "done");
    waits = running.every((job) => job.waiting) ? waits + 1 : 0;
    if (waits > 50) return running[0]; // No worker has come for 15 seconds.
    toast(`${running.at(-1).note || running.at(-1).title}…`);
  }
}

onClick("#samples", ({ dataset }) =>
  attempt(async () => {
    const started = await call("POST", "/api/v1/imports/samples");
    const stalled = await stalledJob(started);
    if (stalled) return follow(stalled); // Its own page says why.
    const image = new File([await fetchBytes(dataset.query)], "cup.jpg");
    await search({ collection: started.collection, image });
  }),
);
