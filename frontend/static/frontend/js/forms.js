// Submits the controls that save on change, and keeps a form on the page if its submission fails.
import { createElement, parseDocument } from "./dom.js";

const AUTO_SUBMIT_CONTROLS = "[data-submits-on-choice] select, [data-submits]";
const SUBMIT_ERROR_ID = "submit-error";

function resetControl(control) {
  if (control.options) {
    for (const option of control.options) option.selected = option.defaultSelected;
  } else {
    control.checked = control.defaultChecked;
  }
}

/** Return the heading and paragraphs of the error page `html`, each ending in a period. */
function extractErrorText(html) {
  const elements = [...parseDocument(html).querySelectorAll("main > :is(h1, p)")];
  return elements.map(({ firstChild }) => firstChild.textContent.trim().replace(/\.?$/, "."))
    .join(" ");
}

function removeSubmitError() {
  document.getElementById(SUBMIT_ERROR_ID)?.remove();
}

function showSubmitError(message) {
  const properties = { id: SUBMIT_ERROR_ID, className: "notice error", role: "alert" };
  const notice = createElement("p", properties, `${gettext("Not saved:")} ${message}`);
  removeSubmitError();
  document.getElementById("offline").after(notice);
  notice.scrollIntoView({ block: "nearest" });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(AUTO_SUBMIT_CONTROLS)) target.form.requestSubmit();
});

// A success swaps the form out. After a failure, its rendered defaults are the stored state.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const source = detail.requestConfig.elt;
  if (!source.matches("form") || !source.isConnected || detail.successful) return;
  for (const control of source.querySelectorAll(AUTO_SUBMIT_CONTROLS)) resetControl(control);
});

// htmx drops error pages. A link shows the whole page; a POST only its text, to keep the input.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.isError) return;
  const { status, statusText, responseText } = detail.xhr;
  if (detail.requestConfig.verb === "post" && (status >= 500 || [403, 404].includes(status))) {
    showSubmitError(extractErrorText(responseText) || statusText);
  } else if (detail.boosted) {
    detail.shouldSwap = true;
  }
});

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.requestConfig.verb === "post") removeSubmitError();
});
