import { attempt, call, follow, onClick, pause, search, toast } from "./api.js";

onClick("#samples", () =>
  attempt(async () => {
    toast("Drawing and indexing the samples…");
    let job = await call("POST", "/api/v1/imports/samples");
    // If it takes long, the job's own page can say why.
    for (let tries = 0; job.state === "running" && tries < 60; tries++) {
      await pause(250);
      job = await call("GET", `/api/v1/jobs/${job.id}`);
    }
    if (job.state !== "done") return follow(job);
    const { pictures } = await call("GET", `/api/v1/collections/${job.collection}/pictures?limit=1`);
    await search({ collection: job.collection, picture_id: pictures[0].id });
  }),
);
