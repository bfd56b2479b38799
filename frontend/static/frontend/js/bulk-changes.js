// `<bulk-changes>` changes the selected documents, or all that match the list's filters.
// `<undo-tray>` offers to undo the latest such change.
import { createElement, getRange } from "./dom.js";
import { getApiUrl } from "./http.js";
import { enqueueRequest, reportRejection } from "./outbox.js";
import { formatMessage, generateId } from "./utils.js";

/** The `{ message, sendUndo }` steps of each list, by URL path. They survive a body swap. */
const undoStacks = new Map();

function reloadBody() {
  htmx.ajax("GET", location.href, { target: "body", swap: "innerHTML show:none" });
}

function describeTrashItems(items) {
  const fileCount = items.reduce((sum, item) => sum + item.files, 0);
  const exportCount = items.reduce((sum, item) => sum + item.withdrawn_exports, 0);
  const fileMessage = formatMessage(
    ngettext("%(count)s file is in the bin.", "%(count)s files are in the bin.", fileCount),
    { count: fileCount },
  );
  if (!exportCount) return fileMessage;
  const exportMessage = formatMessage(
    ngettext("%(count)s export was withdrawn.", "%(count)s exports were withdrawn.", exportCount),
    { count: exportCount },
  );
  return `${fileMessage} ${exportMessage}`;
}

function reportPartialUndo(skippedCount) {
  const template = ngettext(
    "%(count)s document has been changed since, so its decision was not undone.",
    "%(count)s documents have been changed since, so their decisions were not undone.",
    skippedCount,
  );
  reportRejection(formatMessage(template, { count: skippedCount }));
}

customElements.define("undo-tray", class extends HTMLElement {
  connectedCallback() {
    const undoStack = undoStacks.get(location.pathname);
    const step = undoStack?.at(-1);
    if (!step) return;
    const undoStep = async ({ target }) => {
      target.disabled = true;
      undoStack.pop();
      // The outbox shows the reason for a rejected request.
      await step.sendUndo().catch(() => {});
      if (undoStacks.get(location.pathname) === undoStack) reloadBody();
    };
    const button = createElement("button", { onclick: undoStep }, gettext("Undo"));
    this.replaceChildren(createElement("p", { className: "notice" }, step.message, button));
  }
});

customElements.define("bulk-changes", class extends HTMLElement {
  /** Maps each `data-action` value to its handler. */
  #actions = {
    confirm: () => this.#confirmSelection(),
    discard: () => this.#trashSelection(),
    release: () => this.#setRestricted(false),
    restrict: () => this.#setRestricted(true),
  };
  #listPath;
  #apiUrl;
  #checkboxes;
  /** Selects the matching documents on all pages. A list with one page has none. */
  #allPagesCheckbox;
  /** The checkbox from which a Shift+click extends the selection. */
  #anchorCheckbox;

  connectedCallback() {
    this.#listPath = location.pathname;
    this.#apiUrl = getApiUrl();
    this.#checkboxes = [...this.querySelectorAll(".pick")];
    this.#allPagesCheckbox = this.querySelector(".all-box");
    this.onclick = ({ target, shiftKey }) => {
      const { action } = target.dataset;
      // After a rejected request, rendering enables the controls again.
      if (action) this.#actions[action]().catch(() => this.#renderSelection());
      else if (target.matches("input")) this.#updateSelection(target, shiftKey);
    };
  }

  get #selectedIds() {
    return this.#checkboxes.filter(({ checked }) => checked).map(({ value }) => value);
  }

  #updateSelection(target, extendsSelection) {
    let checkboxes = this.#checkboxes;
    if (target.matches(".pick")) {
      checkboxes = getRange(checkboxes, extendsSelection ? this.#anchorCheckbox : target, target);
      this.#anchorCheckbox = target;
    }
    for (const checkbox of checkboxes) checkbox.checked = target.checked;
    if (this.#allPagesCheckbox && !target.checked) this.#allPagesCheckbox.checked = false;
    this.#renderSelection();
  }

  #renderSelection() {
    const checkedCount = this.#selectedIds.length;
    const count = this.#allPagesCheckbox?.checked ? Number(this.dataset.total) : checkedCount;
    this.querySelector(".page-box").checked = checkedCount === this.#checkboxes.length;
    this.querySelector(".count").textContent = count
      ? formatMessage(gettext("%(count)s selected"), { count })
      : "";
    this.querySelector("fieldset").disabled = !count;
  }

  /** Disable the controls, and POST `body` with the selection to the API's `path`. */
  #sendSelection(path, body = {}) {
    this.querySelector("fieldset").disabled = true;
    const selection = this.#allPagesCheckbox?.checked
      ? { filters: JSON.parse(this.dataset.filters) }
      : { documents: this.#selectedIds };
    return enqueueRequest(this.#apiUrl + path, { ...body, ...selection });
  }

  /** Record an undo step, and reload the list unless the user has navigated away. */
  #completeChange(message, sendUndo) {
    const undoStack = undoStacks.get(this.#listPath) ?? [];
    undoStacks.set(this.#listPath, [...undoStack, { message, sendUndo }]);
    if (location.pathname === this.#listPath) reloadBody();
  }

  async #confirmSelection() {
    const body = { id: generateId(), type: this.querySelector("select").value || undefined };
    const { action, confirmed } = await this.#sendSelection("decisions/bulk/", body);
    const message = formatMessage(gettext("%(confirmed)s confirmed."), { confirmed });
    this.#completeChange(message, async () => {
      const { undone } = await enqueueRequest(`${this.#apiUrl}decisions/undo-all/`, { action });
      if (undone < confirmed) reportPartialUndo(confirmed - undone);
    });
  }

  async #setRestricted(restricted) {
    const body = { restricted, action: generateId() };
    const { changed, action } = await this.#sendSelection("documents/restrict/", body);
    const template = restricted
      ? gettext("%(count)s restricted.")
      : gettext("%(count)s no longer restricted.");
    this.#completeChange(
      formatMessage(template, { count: changed.length }),
      () => enqueueRequest(`${this.#apiUrl}documents/undo/`, { action }),
    );
  }

  async #trashSelection() {
    const items = await this.#sendSelection("bin/add/");
    this.#completeChange(
      describeTrashItems(items),
      () => enqueueRequest(`${this.#apiUrl}bin/restore/`, { items: items.map(({ id }) => id) }),
    );
  }
});
