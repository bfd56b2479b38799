// HTTP requests to the server, with error classification and retries.
import { ACCOUNT_HEADER, getSessionHeaders, waitForSignIn } from "./session.js";
import { sleepMs } from "./utils.js";

const RETRY_DELAY_MS = 2000;
const MAX_SERVER_ERRORS = 30;
const RETRYABLE_CLIENT_STATUSES = [408, 429];

/** The request is invalid, so a retry cannot succeed. Every other error may be transient. */
export class RejectedRequestError extends Error {}

/** Status 500. Its retries are limited, so that one failing request cannot block all later ones. */
class InternalServerError extends Error {}

/** Return the URL of `path` in the API of the current page's collection. */
export function getApiUrl(path = "") {
  return document.querySelector("main").dataset.api + path;
}

/** Send a request with the session's headers, and throw unless the response is successful. */
export async function fetchResponse(url, options = {}) {
  const headers = { ...options.headers, ...getSessionHeaders() };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error(gettext("Pigeonhole cannot be reached."));
  });
  if (response.ok && !response.redirected) return response;
  if (response.status !== 401) throw await createResponseError(response);
  await waitForSignIn(response.headers.get(ACCOUNT_HEADER));
  return fetchResponse(url, options);
}

/** GET `url` and return the decoded JSON response. */
export async function fetchJson(url) {
  const response = await fetchResponse(url);
  return response.json();
}

/** POST `body`, a `FormData` or `URLSearchParams`, and return the `Response`. */
export function postForm(url, body) {
  return fetchResponse(url, { method: "POST", body });
}

/** Send `body` as JSON and return the decoded JSON response. */
export async function sendJson(url, body = {}, method = "POST") {
  const headers = { "Content-Type": "application/json" };
  const response = await fetchResponse(url, { method, headers, body: JSON.stringify(body) });
  return response.json();
}

/**
 * Call `sendRequest` until it succeeds, and pass the message of each failure to `onRetry`.
 * Throw on a `RejectedRequestError`, or after more than `MAX_SERVER_ERRORS` server errors.
 */
export async function retryRequest(sendRequest, onRetry) {
  let serverErrorCount = 0;
  while (true) {
    try {
      return await sendRequest();
    } catch (error) {
      if (error instanceof InternalServerError) serverErrorCount++;
      if (error instanceof RejectedRequestError || serverErrorCount > MAX_SERVER_ERRORS) {
        throw error;
      }
      onRetry(error.message);
      await sleepMs(RETRY_DELAY_MS);
    }
  }
}

async function createResponseError(response) {
  const { status, statusText, redirected } = response;
  const errors = await response.json().catch(() => [statusText]);
  const message = Object.values(errors).flat().join(" ");
  if (redirected || message.startsWith("CSRF")) {
    return new Error(gettext("You are signed out. Sign in again in another tab."));
  }
  if (status === 500) return new InternalServerError(gettext("The server has a problem."));
  if (status > 500 || RETRYABLE_CLIENT_STATUSES.includes(status)) {
    return new Error(errors.detail ?? gettext("Pigeonhole cannot be reached."));
  }
  return new RejectedRequestError(message);
}
