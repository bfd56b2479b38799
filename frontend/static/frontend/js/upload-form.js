// `<upload-form>`: selects the files to upload, their batch and their labels.
import { createDismissButton, createElement } from "./dom.js";
import { readDroppedFiles } from "./dropped-files.js";
import { getApiUrl, sendJson } from "./http.js";
import { enqueueUpload, getInterruptedUploads, removeStoredUpload } from "./upload-queue.js";
import { formatMessage } from "./utils.js";

const MAX_LISTED_TYPES = 12;
const PLAN_DEBOUNCE_MS = 300;

const countEntries = (plan, property) => plan.filter((entry) => entry[property]).length;
const isZipPath = (path) => /\.zip$/i.test(path);

function describeFileCounts(plan) {
  const count = plan.length;
  const known = countEntries(plan, "known");
  const templates = [ngettext("%(count)s file to upload.", "%(count)s files to upload.", count)];
  if (known) templates.push(gettext("The batch has %(known)s of them already."));
  return formatMessage(templates.join(" "), { count, known });
}

/** Describe what `plan` does to the files that the batch has. Return "" if it affects none. */
function describeRescans(plan) {
  const sentences = [];
  const supersedingCount = countEntries(plan, "supersedes");
  if (supersedingCount) {
    const template = ngettext(
      "%(count)s file will supersede the file with the same path in this batch, unless they are " +
        "identical. The earlier file is kept. If this is a different page, choose another batch " +
        "name.",
      "%(count)s files will supersede the files with the same paths in this batch, unless they " +
        "are identical. The earlier files are kept. If these are different pages, choose another " +
        "batch name.",
      supersedingCount,
    );
    sentences.push(formatMessage(template, { count: supersedingCount }));
  }
  if (plan.some(({ path, supersedes }) => supersedes && isZipPath(path))) {
    sentences.push(gettext("The same goes for the files inside a ZIP file."));
  }
  const supersededCount = countEntries(plan, "superseded");
  if (supersededCount) {
    const template = ngettext(
      "%(count)s file has been superseded, and stays so. To use it again, open the batch.",
      "%(count)s files have been superseded, and stay so. To use them again, open the batch.",
      supersededCount,
    );
    sentences.push(formatMessage(template, { count: supersededCount }));
  }
  return sentences.join(" ");
}

function formatTypeNames(typeNames) {
  if (!typeNames.length) return "";
  const ellipsis = typeNames.length > MAX_LISTED_TYPES ? ", …" : "";
  return `(${typeNames.slice(0, MAX_LISTED_TYPES).join(", ")}${ellipsis})`;
}

/** Return the name of the top-level directory that holds all of `files`, or "" if none does. */
function findRootDirectory(files) {
  const names = new Set(files.map(({ path }) => (path.includes("/") ? path.split("/")[0] : "")));
  return names.size === 1 ? [...names][0] : "";
}

function suggestBatchName(rootDirectory, files) {
  if (rootDirectory) return rootDirectory;
  const zipMatch = files.length === 1 ? files[0].path.match(/(.+)\.zip$/i) : null;
  if (zipMatch) return zipMatch[1];
  // The Swedish locale formats the local date as ISO 8601.
  const day = new Date().toLocaleString("sv").slice(0, 10);
  return formatMessage(gettext("Upload of %(day)s"), { day });
}

customElements.define("upload-form", class extends HTMLElement {
  #form;
  #statusElement;
  #abortController;
  #planTimer;
  /** The selection as `{ file, path }`, with each path relative to `#rootDirectory`. */
  #files = [];
  #rootDirectory = "";
  /** Identifies the selection among the interrupted uploads. */
  #sourceName;
  /** The number of superseding files that the user has been warned of. */
  #announcedCount;

  connectedCallback() {
    this.#form = this.querySelector("form");
    this.#statusElement = this.querySelector(".found");
    this.#renderInterruptedUploads();
    this.#abortController = new AbortController();
    const options = { signal: this.#abortController.signal };
    this.#addFormListeners(options);
    this.#addDropListeners(options);
  }

  disconnectedCallback() {
    this.#abortController.abort();
    clearTimeout(this.#planTimer);
  }

  #addFormListeners(options) {
    this.addEventListener("click", ({ target }) => {
      this.querySelector(`input[name="${target.dataset.choose}"]`)?.click();
    }, options);
    this.addEventListener("change", ({ target }) => {
      if (!target.files) return;
      const addPath = (file) => ({ file, path: file.webkitRelativePath || file.name });
      this.#selectFiles(Array.from(target.files, addPath));
      target.value = "";
    }, options);
    this.#form.elements.batch.addEventListener("input", () => {
      clearTimeout(this.#planTimer);
      this.#planTimer = setTimeout(() => this.#refreshPlan(), PLAN_DEBOUNCE_MS);
    }, options);
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#startUpload().catch((error) => this.#showStatus(error.message));
    }, options);
  }

  /** Accept a drop on the whole document. Outside a drop target, the browser opens the file. */
  #addDropListeners(options) {
    document.addEventListener("dragover", (event) => {
      event.preventDefault();
      this.classList.add("dragging");
    }, options);
    document.addEventListener("dragleave", () => this.classList.remove("dragging"), options);
    document.addEventListener("drop", (event) => {
      event.preventDefault();
      this.classList.remove("dragging");
      readDroppedFiles(event.dataTransfer).then(
        (files) => this.#selectFiles(files),
        (error) => this.#showStatus(error.message),
      );
    }, options);
  }

  #showStatus(message) {
    this.#statusElement.textContent = message;
  }

  #renderInterruptedUploads() {
    const uploads = getInterruptedUploads(getApiUrl());
    const template = gettext(
      "The upload to “%(batch)s” stopped after %(done)s of %(total)s files. " +
        "Choose the same files again, and it goes on from there.",
    );
    const dismissUploads = () => {
      for (const upload of uploads) removeStoredUpload(upload);
      this.#renderInterruptedUploads();
    };
    const notice = this.querySelector(".unfinished");
    notice.hidden = !uploads.length;
    notice.replaceChildren(
      uploads.map((upload) => formatMessage(template, upload)).join(" "),
      createDismissButton(dismissUploads),
    );
  }

  /** Show the form for `files`, with the options of their interrupted upload, if there is one. */
  async #selectFiles(files) {
    this.#rootDirectory = findRootDirectory(files);
    const prefixLength = this.#rootDirectory ? this.#rootDirectory.length + 1 : 0;
    this.#files = files.map(({ file, path }) => ({ file, path: path.slice(prefixLength) }));
    this.#form.hidden = true;
    if (!files.length) {
      this.#showStatus(gettext("There are no files in that."));
      return;
    }
    this.#sourceName = this.#rootDirectory || files[0].path;
    const interruptedUpload = getInterruptedUploads(getApiUrl())
      .find(({ source }) => source === this.#sourceName);
    const { batch, split, labelled } = this.#form.elements;
    batch.value = interruptedUpload?.batch ?? suggestBatchName(this.#rootDirectory, files);
    split.value = interruptedUpload?.split ?? split.value;
    labelled.checked = interruptedUpload?.labelled ?? false;
    if (!(await this.#refreshPlan())) return;
    this.#form.hidden = false;
    this.#form.querySelector("button").focus();
  }

  /** Render the plan for the current batch name, and return whether the request succeeded. */
  async #refreshPlan() {
    const batchInput = this.#form.elements.batch;
    const batchName = batchInput.value;
    try {
      const plan = await this.#fetchPlan();
      if (this.#files.length && batchName === batchInput.value) this.#renderPlan(plan);
      return true;
    } catch (error) {
      this.#showStatus(error.message);
      return false;
    }
  }

  /** Fetch one entry for each file, in upload order, with its label and the bytes received. */
  #fetchPlan() {
    const { batch, labelled } = this.#form.elements;
    return sendJson(getApiUrl("batches/plan/"), {
      batch: batch.value,
      folder: this.#rootDirectory,
      labels_from_folders: labelled.checked,
      files: this.#files.map(({ path, file }) => ({
        path,
        size: file.size,
        modified: file.lastModified,
      })),
    });
  }

  #renderPlan(plan) {
    this.#showStatus(describeFileCounts(plan));
    const rescanWarning = describeRescans(plan);
    if (rescanWarning) this.#statusElement.append(" ", createElement("strong", {}, rescanWarning));
    this.#announcedCount = countEntries(plan, "supersedes");
    const typeNames = [...new Set(plan.map(({ type }) => type).filter(Boolean))];
    const mayHaveLabels = typeNames.length > 0 || plan.some(({ path }) => isZipPath(path));
    this.querySelector(".labels").hidden = !mayHaveLabels;
    this.querySelector(".names").textContent = formatTypeNames(typeNames);
  }

  async #startUpload() {
    const { batch, split, labelled } = this.#form.elements;
    const collectionUrl = getApiUrl();
    const announcedCount = this.#announcedCount;
    clearTimeout(this.#planTimer);
    const batchFields = { name: batch.value, split: split.value };
    const { id: batchId } = await sendJson(`${collectionUrl}batches/`, batchFields);
    const plan = await this.#fetchPlan();
    // The batch name has just changed, or a colleague has added files.
    if (countEntries(plan, "supersedes") > announcedCount) {
      this.#renderPlan(plan);
      this.#statusElement.append(" ", gettext("Press Upload again to go on."));
      return;
    }
    // A concurrent submission has already queued the selection.
    if (!this.#files.length) return;
    const filesByPath = new Map(this.#files.map(({ path, file }) => [path, file]));
    this.#files = [];
    enqueueUpload({
      url: `${collectionUrl}batches/${batchId}/parts/`,
      upload: {
        collection: collectionUrl,
        source: this.#sourceName,
        batch: batch.value,
        split: split.value,
        labelled: labelled.checked,
      },
      plan: plan.map((entry) => ({ ...entry, file: filesByPath.get(entry.path) })),
      maxBytes: Number(this.dataset.maxBytes),
    });
    this.#form.hidden = true;
    this.#showStatus("");
    this.#renderInterruptedUploads();
  }
});
