// A FIFO queue of write requests. Pending requests are stored in `localStorage`, so they survive
// a closed tab, and `<decision-outbox>` shows their errors.
import { createDismissButton, createElement, createList, warnBeforeUnload } from "./dom.js";
import { retryRequest, sendJson } from "./http.js";
import { pageAccount } from "./session.js";
import { formatMessage, generateId } from "./utils.js";

// Browsers hold unsaved requests from earlier releases, so the key format must not change.
const STORAGE_PREFIX = `unsaved ${pageAccount} `;

let queueTail = Promise.resolve();
let pendingCount = 0;
let sequenceNumber = 0;
let retryMessage = "";
let rejectionMessages = [];

/**
 * Store an idempotent JSON request, and send it after all earlier ones, with retries.
 * Resolve with the decoded response, or reject if the server rejects the request.
 */
export function enqueueRequest(url, body = {}, method = "POST") {
  const request = [url, body, method];
  const sequence = String(sequenceNumber++).padStart(9, "0");
  const storageKey = `${STORAGE_PREFIX}${Date.now()} ${sequence} ${generateId()}`;
  localStorage.setItem(storageKey, JSON.stringify(request));
  return sendStoredRequest(storageKey, request);
}

/** Run `task` once, after all earlier requests. Use it for a request that is not idempotent. */
export function enqueueTask(task) {
  const result = queueTail.then(task);
  queueTail = result.catch(() => {});
  return result;
}

/** Return whether every stored request has been saved or rejected. */
export function isOutboxEmpty() {
  return pendingCount === 0;
}

/** List `message` among the rejections, for a request that the server applied only in part. */
export function reportRejection(message) {
  rejectionMessages.push(message);
  renderNotices();
}

function sendStoredRequest(storageKey, [url, body, method]) {
  pendingCount++;
  return enqueueTask(async () => {
    try {
      return await retryRequest(() => sendJson(url, body, method), setRetryMessage);
    } catch (error) {
      rejectionMessages.push(error.message);
      throw error;
    } finally {
      localStorage.removeItem(storageKey);
      pendingCount--;
      setRetryMessage("");
    }
  });
}

function resendStoredRequests() {
  const storageKeys = Object.keys(localStorage).filter((key) => key.startsWith(STORAGE_PREFIX));
  for (const storageKey of storageKeys.sort()) {
    // `renderNotices` reports a rejection.
    sendStoredRequest(storageKey, JSON.parse(localStorage.getItem(storageKey))).catch(() => {});
  }
}

function setRetryMessage(message) {
  retryMessage = message;
  renderNotices();
}

function dismissRejections() {
  rejectionMessages = [];
  renderNotices();
}

function createRetryNotice() {
  const template = ngettext(
    "%(count)s decision is not saved yet.",
    "%(count)s decisions are not saved yet.",
    pendingCount,
  );
  const sentences = [
    formatMessage(template, { count: pendingCount }),
    retryMessage,
    gettext("Saving is tried again and again."),
  ];
  return createElement("p", { className: "notice error" }, sentences.join(" "));
}

function createRejectionNotice() {
  return createElement(
    "div",
    { className: "notice error" },
    gettext("Not saved:"),
    createList(rejectionMessages),
    createDismissButton(dismissRejections),
  );
}

function renderNotices() {
  const notices = [];
  if (retryMessage) notices.push(createRetryNotice());
  if (rejectionMessages.length) notices.push(createRejectionNotice());
  document.querySelector("decision-outbox")?.replaceChildren(...notices);
}

customElements.define("decision-outbox", class extends HTMLElement {
  connectedCallback() {
    renderNotices();
  }
});

warnBeforeUnload(() => !isOutboxEmpty());
resendStoredRequests();
