// The queue of chunked, resumable uploads. Its state is module-level, so it survives navigation.
//
// An upload is one selection of files: `{ collection, source, batch, split, labelled, total,
// done }`. It is stored in `localStorage` in that format until all its files are sent, because a
// browser cannot reopen files: after a closed tab, the user must select them again.
import { warnBeforeUnload } from "./dom.js";
import { RejectedRequestError, postForm, retryRequest } from "./http.js";
import { createProgressNotice } from "./upload-notice.js";
import { formatMessage } from "./utils.js";

const MAX_CONCURRENT_FILES = 3;
const CHUNK_BYTES = 16 * 2 ** 20;
const STORAGE_PREFIX = "upload ";
/** Just over the 2 s for which pages throttle the `uploaded` event. */
const FINAL_EVENT_DELAY_MS = 2100;

const pendingTasks = [];
/** The storage keys of the uploads that this tab has started. */
const startedKeys = new Set();
let workerCount = 0;
let progress = createProgress();
/** Resolves when the latest `bagit.txt` has been sent. */
let bagDeclarationSent = Promise.resolve();

/** Return the stored uploads to the API URL `collectionUrl` that this tab has not started. */
export function getInterruptedUploads(collectionUrl) {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(STORAGE_PREFIX + collectionUrl) && !startedKeys.has(key))
    .map((key) => JSON.parse(localStorage.getItem(key)));
}

/** Remove `upload` from `localStorage`, so that it is no longer offered for resumption. */
export function removeStoredUpload(upload) {
  localStorage.removeItem(getStorageKey(upload));
}

/**
 * Queue the files of `upload` that the server lacks, and start sending them to `url`.
 * `plan` holds the entries of the server's upload plan, each with its `file`.
 */
export function enqueueUpload({ url, upload, plan, maxBytes }) {
  if (!workerCount) progress = createProgress();
  const existingEntries = plan.filter((entry) => entry.known);
  upload.total = plan.length;
  upload.done = existingEntries.length;
  for (const entry of plan.filter(({ known }) => !known)) {
    pendingTasks.push({ url, maxBytes, upload, ...entry });
    progress.totalBytes += entry.file.size - entry.received;
  }
  progress.fileCount += plan.length;
  progress.finishedCount += existingEntries.length;
  progress.existingCount += existingEntries.length;
  progress.supersededCount += existingEntries.filter((entry) => entry.superseded).length;
  storeUpload(upload);
  while (workerCount < MAX_CONCURRENT_FILES && pendingTasks.length) runWorker();
  renderTray();
}

function createProgress() {
  return {
    fileCount: 0,
    finishedCount: 0,
    existingCount: 0,
    supersededCount: 0,
    totalBytes: 0,
    sentBytes: 0,
    errorMessages: [],
    retryMessage: "",
    startTime: Date.now(),
    isSuccessShown: false,
  };
}

function getStorageKey({ collection, source }) {
  return `${STORAGE_PREFIX}${collection} ${source}`;
}

function storeUpload(upload) {
  const key = getStorageKey(upload);
  startedKeys.add(key);
  if (upload.done < upload.total) localStorage.setItem(key, JSON.stringify(upload));
  else removeStoredUpload(upload);
}

/** Send pending files one at a time, until none is left. */
async function runWorker() {
  workerCount++;
  while (pendingTasks.length) {
    const task = pendingTasks.shift();
    const fileSent = bagDeclarationSent
      .then(() => sendFile(task))
      .catch((error) => progress.errorMessages.push(`${task.path}: ${error.message}`));
    // The server must have a bag's declaration before its other files arrive.
    if (/(^|\/)bagit\.txt$/.test(task.path)) bagDeclarationSent = fileSent;
    await fileSent;
    progress.finishedCount++;
    task.upload.done++;
    storeUpload(task.upload);
    setRetryMessage("");
    dispatchUploadedEvent();
  }
  workerCount--;
  renderTray();
  // Throttling may have dropped the event of the last file.
  if (!workerCount) setTimeout(dispatchUploadedEvent, FINAL_EVENT_DELAY_MS);
}

async function sendFile(task) {
  if (task.file.size > task.maxBytes) {
    const template = gettext("It is larger than %(size)s GB. Split it into parts.");
    throw new RejectedRequestError(formatMessage(template, { size: task.maxBytes / 2 ** 30 }));
  }
  let offset = task.received;
  while (true) {
    const result = await retryRequest(() => sendChunk(task, offset), setRetryMessage);
    progress.sentBytes += result.received - offset;
    offset = result.received;
    if (result.scan) {
      if (result.scan.state === "superseded") progress.supersededCount++;
      if (!result.new) progress.existingCount++;
      return;
    }
    setRetryMessage("");
  }
}

async function sendChunk({ url, file, path, type, upload }, offset) {
  // An unreadable file fails like a network error, which would be retried indefinitely.
  await file.slice(0, 1).arrayBuffer().catch(() => {
    const message = gettext("It cannot be read. It may have been moved or changed.");
    throw new RejectedRequestError(message);
  });
  const fields = {
    path,
    offset,
    size: file.size,
    modified: file.lastModified,
    type: upload.labelled ? type : "",
    labels_from_folders: upload.labelled,
  };
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  body.append("file", file.slice(offset, offset + CHUNK_BYTES), "part");
  const response = await postForm(url, body);
  return response.json();
}

function dispatchUploadedEvent() {
  document.body.dispatchEvent(new Event("uploaded"));
}

function setRetryMessage(message) {
  progress.retryMessage = message;
  renderTray();
}

function dismissProgress() {
  progress = createProgress();
  renderTray();
}

function renderTray() {
  const tray = document.querySelector("upload-tray");
  if (!tray) return;
  if (!progress.fileCount) {
    tray.replaceChildren();
    return;
  }
  tray.replaceChildren(createProgressNotice(progress, dismissProgress));
  if (progress.finishedCount >= progress.fileCount) {
    progress.isSuccessShown = !progress.errorMessages.length;
  }
}

customElements.define("upload-tray", class extends HTMLElement {
  connectedCallback() {
    // A success notice lasts until the next navigation, and an error notice until it is dismissed.
    if (progress.isSuccessShown && !workerCount) progress = createProgress();
    renderTray();
  }
});

warnBeforeUnload(() => workerCount > 0);
