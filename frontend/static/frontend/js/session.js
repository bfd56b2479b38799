// Handles an expired session in place: the page keeps its unsaved input behind a sign-in dialog,
// and the rejected request is sent again. The input is never stored, so a reload discards it.
import { parseDocument } from "./dom.js";

export const ACCOUNT_HEADER = "X-Pigeonhole-Account";
const getAccount = (root) => root.querySelector("meta[name=account]")?.content ?? "";
const getCsrfToken = () => document.cookie.match(/pigeonhole_csrf=(\w+)/)?.[1] ?? "";

/** The id of the account for which the page was rendered, or "" if nobody was signed in. */
export const pageAccount = getAccount(document);
let nextSignIn = Promise.withResolvers();

/** Return the headers with which the server verifies the CSRF token and the page's account. */
export function getSessionHeaders() {
  return { "X-CSRFToken": getCsrfToken(), [ACCOUNT_HEADER]: pageAccount };
}

/** Resolve once the page's account has signed in again. `account` is the signed-in one, if any. */
export function waitForSignIn(account) {
  if (account && account !== pageAccount) discardPage();
  else showSignInDialog();
  return nextSignIn.promise;
}

// Unlike `reload`, `replace` does not restore form values.
const discardPage = () => location.replace(location.pathname + location.search);

function handleSignIn(account) {
  if (account !== pageAccount) return discardPage();
  document.querySelector("dialog.sign-in")?.remove();
  nextSignIn.resolve();
  nextSignIn = Promise.withResolvers();
}

function showSignInDialog() {
  const template = document.getElementById("sign-in-dialog");
  if (!template || document.querySelector("dialog.sign-in")) return;
  const dialog = document.importNode(template.content.firstElementChild, true);
  dialog.onsubmit = (event) => {
    event.preventDefault();
    submitCredentials(event.target);
  };
  document.body.append(dialog);
  dialog.showModal();
}

async function submitCredentials(form) {
  const errorElement = form.querySelector("[role=alert]");
  try {
    const response = await fetch(form.action, {
      method: "POST",
      headers: { "X-CSRFToken": getCsrfToken() },
      body: new URLSearchParams(new FormData(form)),
    });
    const page = parseDocument(await response.text());
    const account = getAccount(page);
    if (account) return handleSignIn(account);
    const formError = page.querySelector(".errorlist, .notice.error:not([hidden])");
    errorElement.textContent = (formError ?? page.querySelector("h1")).textContent;
  } catch {
    errorElement.textContent = gettext("Pigeonhole cannot be reached.");
  }
}

// Signing in rotates the CSRF token, so the one that was rendered into a form may be stale.
document.addEventListener("submit", ({ target }) => {
  const tokenField = target.elements.csrfmiddlewaretoken;
  if (tokenField) tokenField.value = getCsrfToken();
}, { capture: true });

document.addEventListener("htmx:configRequest", ({ detail }) => {
  Object.assign(detail.headers, getSessionHeaders());
  // Django reads the header only if the field is absent.
  delete detail.parameters.csrfmiddlewaretoken;
});

document.addEventListener("htmx:beforeOnLoad", async (event) => {
  const { xhr, requestConfig } = event.detail;
  if (xhr.status !== 401) return;
  event.preventDefault();
  await waitForSignIn(xhr.getResponseHeader(ACCOUNT_HEADER));
  const { elt: source, verb, path, formData } = requestConfig;
  if (!source.isConnected) return;
  // Controls that save on change have been reset meanwhile, so the form cannot be read again.
  if (verb === "post") {
    source.addEventListener("htmx:configRequest", ({ detail }) => {
      detail.parameters = formData;
    }, { once: true });
  }
  htmx.ajax(verb, path, { source });
});

// A sign-in in one tab applies to all the others.
if (pageAccount) {
  const channel = new BroadcastChannel("account");
  channel.onmessage = ({ data }) => handleSignIn(data);
  channel.postMessage(pageAccount);
}
