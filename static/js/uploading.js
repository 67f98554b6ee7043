// Many files go up in batches that share one job.

import { call, formOf } from "./api.js";

const BATCH_FILES = 200;
const BATCH_BYTES = 64 * 2 ** 20;

function* batchesOf(files, maxBytes) {
  let batch = [];
  let bytes = 0;
  for (const file of files) {
    if (batch.length === BATCH_FILES || (batch.length && bytes + file.size > maxBytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    bytes += file.size;
  }
  yield batch;
}

/** `limit` is the server's, in bytes. `onProgress` is told how many files have been sent. */
export async function upload(url, files, fields, limit, onProgress) {
  let job;
  let sent = 0;
  for (const batch of batchesOf(files, Math.min(BATCH_BYTES, limit / 2))) {
    onProgress(sent, `Uploaded ${sent.toLocaleString()} of ${files.length.toLocaleString()}`);
    const body = formOf({ ...fields, job: job?.id });
    for (const file of batch) body.append("files", file, file.webkitRelativePath || file.name);
    job = await call("POST", url, body);
    sent += batch.length;
  }
  return job;
}
