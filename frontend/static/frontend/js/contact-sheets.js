// `<contact-sheets>`: a grid of documents with one suggested type. The user rejects or relabels
// the wrong ones and confirms the rest with one key.
//
// A tile's `data-verdict` is `ACCEPTED`, `REJECTED`, or the id of another type.
import { findGridNeighbor, getRange, parseElement } from "./dom.js";
import { fetchResponse, getApiUrl, retryRequest } from "./http.js";
import { KeyboardElement } from "./keyboard-element.js";
import { enqueueRequest } from "./outbox.js";
import "./type-picker.js";
import { formatMessage, generateId, sleepMs } from "./utils.js";

const ACCEPTED = "";
const REJECTED = "stray";
const POLL_INTERVAL_MS = 2000;
/** Nobody inspects a sheet faster, so an earlier Enter was meant for the previous sheet. */
const MIN_DISPLAY_MS = 400;
/** The fraction of a tile that must enter the viewport for the tile to count as seen. */
const VISIBILITY_THRESHOLD = 0.6;
/** The distance that Page Up and Page Down scroll, as a fraction of the viewport. */
const SCROLL_FRACTION = 0.7;
const ACTIONS_BY_KEY = { Enter: "confirm", Backspace: "undo" };

const isAccepted = (tile) => !tile.dataset.verdict;
const isRejected = (tile) => tile.dataset.verdict === REJECTED;

function describeConfirmation(result, rejectedCount) {
  const sentences = [formatMessage(gettext("%(confirmed)s confirmed."), result)];
  if (rejectedCount) {
    sentences.push(formatMessage(gettext("%(count)s left for Review."), { count: rejectedCount }));
  }
  if (result.passed_over) {
    const template = gettext("%(passed_over)s had been changed by someone else, and stay so.");
    sentences.push(formatMessage(template, result));
  }
  return sentences.join(" ");
}

customElements.define("contact-sheets", class extends KeyboardElement {
  actions = {
    confirm: () => this.#confirmSheet(),
    keys: () => this.showShortcutHelp(),
    undo: () => this.#undoLastStep(),
  };
  /** Functions that each undo one step, the latest last. */
  #undoStack = [];
  #sheet;
  /** The tile from which a Shift+click extends the selection. */
  #anchorTile;
  #visibilityObserver = new IntersectionObserver((entries) => this.#markSeenTiles(entries), {
    threshold: VISIBILITY_THRESHOLD,
  });

  connectedCallback() {
    super.connectedCallback();
    this.addEventListener("pick", ({ detail }) => this.#assignType(this.#selectedTiles, detail));
    this.addEventListener("change", ({ target }) => {
      if (target.matches(".other-sheet")) this.#loadSheet(target.value);
    });
    const handleTileEnter = ({ target }) => this.#showPreview(target.closest("[data-preview]"));
    this.addEventListener("pointerover", handleTileEnter);
    this.addEventListener("focusin", handleTileEnter);
    this.#loadSheet(this.dataset.start);
  }

  get #tiles() {
    return [...this.querySelectorAll("[data-document]")];
  }

  /** The tiles that can be confirmed: those that were scrolled into view or given a verdict. */
  get #seenTiles() {
    return this.#tiles.filter((tile) => "seen" in tile.dataset || !isAccepted(tile));
  }

  get #focusedTile() {
    return document.activeElement.closest("[data-document]");
  }

  /** The rejected tiles or, if there are none, the tile with the keyboard focus. */
  get #selectedTiles() {
    const rejectedTiles = this.#tiles.filter(isRejected);
    if (rejectedTiles.length) return rejectedTiles;
    return this.querySelector(".tile:focus-visible") ? [this.#focusedTile] : [];
  }

  get #isBusy() {
    return this.ariaBusy === "true";
  }

  set #isBusy(value) {
    this.ariaBusy = String(value);
  }

  getKeyHandler(key, { shiftKey }) {
    if (key === "PageDown") return () => this.#scrollSheet(1);
    if (key === "PageUp") return () => this.#scrollSheet(-1);
    if (key.startsWith("Arrow")) return () => this.#moveFocus(key, shiftKey);
    if (key === "2" || key === "3") {
      // These keys pick the focused document's second and third suggestions.
      const tile = this.#focusedTile;
      const typeButton = tile?.querySelectorAll(".others button")[Number(key) - 2];
      if (typeButton) return () => this.#assignType([tile], typeButton);
    }
    const handler = this.actions[ACTIONS_BY_KEY[key]];
    return handler ?? this.querySelector("type-picker").getKeyHandler(key);
  }

  handleButtonClick(button, { shiftKey }) {
    const tile = button.closest("[data-document]");
    if (!tile) return;
    if (button.dataset.type) {
      this.#assignType([tile], button);
      return;
    }
    if (shiftKey) this.#setVerdicts(getRange(this.#tiles, this.#anchorTile, tile), REJECTED);
    else this.#setVerdicts([tile], isAccepted(tile) ? REJECTED : ACCEPTED);
    this.#anchorTile = tile;
  }

  #scrollSheet(direction) {
    const slot = this.querySelector(".sheet-slot");
    slot.scrollBy(0, direction * SCROLL_FRACTION * slot.clientHeight);
  }

  /** Move the roving tabindex. With `extendsSelection`, reject the accepted tiles on the way. */
  #moveFocus(arrowKey, extendsSelection) {
    const tiles = this.#tiles;
    const target = findGridNeighbor(tiles, this.#focusedTile, arrowKey);
    if (!target) return;
    if (extendsSelection) {
      this.#setVerdicts(getRange(tiles, this.#focusedTile, target).filter(isAccepted), REJECTED);
    }
    for (const tile of tiles) tile.firstElementChild.tabIndex = tile === target ? 0 : -1;
    target.firstElementChild.focus();
  }

  #assignType(tiles, typeButton) {
    if (!tiles.length) {
      this.showStatus(gettext("First click the documents that are of that type."));
      return;
    }
    const { type, name } = typeButton.dataset;
    this.#setVerdicts(tiles, type === this.#sheet.dataset.type ? ACCEPTED : type, name);
  }

  /** Give `tiles` the same verdict, as one undo step. */
  #setVerdicts(tiles, verdict, typeName = "") {
    if (this.#isBusy) return;
    const previousStates = tiles.map((tile) => ({ ...tile.dataset, tile }));
    this.#undoStack.push(() => {
      for (const state of previousStates) {
        this.#updateTile(state.tile, state.verdict ?? ACCEPTED, state.name ?? "");
      }
    });
    for (const tile of tiles) this.#updateTile(tile, verdict, typeName);
  }

  #updateTile(tile, verdict, typeName) {
    Object.assign(tile.dataset, { verdict, name: typeName });
    tile.firstElementChild.ariaPressed = String(!isAccepted(tile));
    const label = tile.querySelector(".verdict");
    if (isRejected(tile)) label.textContent = gettext("Something else");
    else label.textContent = isAccepted(tile) ? "" : typeName;
    this.#renderCounts();
  }

  #markSeenTiles(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) target.dataset.seen = "";
    }
    this.#renderCounts();
  }

  #renderCounts() {
    const tiles = this.#tiles;
    const seenTiles = this.#seenTiles;
    const unseenCount = tiles.length - seenTiles.length;
    this.querySelector(".left").textContent = unseenCount
      ? formatMessage(gettext("Scroll down for %(count)s more"), { count: unseenCount })
      : "";

    const relabeledCount = tiles.filter((tile) => !isAccepted(tile) && !isRejected(tile)).length;
    const template = relabeledCount
      ? gettext("Confirm %(count)s as %(name)s, and %(others)s as other types")
      : gettext("Confirm %(count)s as %(name)s");
    const confirmButton = this.querySelector("[data-action=confirm]");
    confirmButton.hidden = !tiles.length;
    confirmButton.lastElementChild.textContent = formatMessage(template, {
      count: seenTiles.filter(isAccepted).length,
      others: relabeledCount,
      name: this.#sheet.dataset.name,
    });
  }

  /** Save the verdicts of the seen tiles as one action, and load the next sheet. */
  async #confirmSheet() {
    const sheet = this.#sheet;
    const tiles = this.#seenTiles;
    if (this.#isBusy || !tiles.length) return;
    this.#isBusy = true;
    const { type } = sheet.dataset;
    const rejections = [];
    const choices = [];
    for (const tile of tiles) {
      const { document: documentId, verdict } = tile.dataset;
      if (isRejected(tile)) rejections.push({ document: documentId, type });
      else choices.push({ document: documentId, type: verdict || type });
    }
    const actionId = generateId();
    const body = { id: actionId, choices, strays: rejections };
    // The outbox shows the reason for a rejected request.
    const result = await enqueueRequest(getApiUrl("decisions/sheet/"), body).catch(() => null);
    if (result) {
      this.#undoStack.push(() => this.#undoConfirmation(actionId, sheet));
      this.showStatus(describeConfirmation(result, rejections.length));
    }
    await this.#loadSheet();
  }

  async #undoConfirmation(actionId, sheet) {
    this.#isBusy = true;
    try {
      await enqueueRequest(getApiUrl("decisions/undo-all/"), { action: actionId });
    } catch (error) {
      this.showStatus(error.message);
      await this.#loadSheet();
      return;
    }
    this.showStatus(gettext("Undone: the sheet is back."));
    await this.#showSheet(sheet);
  }

  #undoLastStep() {
    if (this.#isBusy) return;
    const undoStep = this.#undoStack.pop();
    if (undoStep) undoStep();
    else this.showStatus(gettext("There is nothing to undo."));
  }

  /** Load the sheet of `typeId`, or the server's choice. Poll while predictions are pending. */
  async #loadSheet(typeId = "") {
    const query = new URLSearchParams({ type: typeId, batch: this.dataset.batch });
    const previousSheet = this.#sheet;
    try {
      const response = await retryRequest(
        () => (this.isConnected ? fetchResponse(`${this.dataset.sheets}?${query}`) : null),
        (message) => this.showStatus(message),
      );
      if (!this.isConnected) return;
      if (typeId && previousSheet) this.#undoStack.push(() => this.#showSheet(previousSheet));
      await this.#showSheet(parseElement(await response.text()));
    } catch (error) {
      this.#isBusy = false;
      this.showStatus(error.message);
      return;
    }
    const sheet = this.#sheet;
    if (!sheet.dataset.waits) return;
    await sleepMs(POLL_INTERVAL_MS);
    if (this.isConnected && this.#sheet === sheet) this.#loadSheet();
  }

  /** Show `sheet`, and block input until its images are decoded and `MIN_DISPLAY_MS` has passed. */
  async #showSheet(sheet) {
    this.#sheet = sheet;
    this.#isBusy = true;
    const slot = this.querySelector(".sheet-slot");
    slot.replaceChildren(sheet);
    slot.scrollTo(0, 0);
    htmx.process(sheet);
    const tiles = this.#tiles;
    this.#visibilityObserver.disconnect();
    for (const tile of tiles) this.#visibilityObserver.observe(tile);
    this.#renderCounts();
    this.#showPreview(tiles[0]);
    tiles[0]?.firstElementChild.focus({ preventScroll: true });
    const images = [...sheet.querySelectorAll("img")];
    await Promise.allSettled([sleepMs(MIN_DISPLAY_MS), ...images.map((image) => image.decode())]);
    this.#isBusy = false;
  }

  #showPreview(tile) {
    const image = this.querySelector(".loupe img");
    image.hidden = !this.#tiles.length;
    if (!tile) return;
    image.src = tile.dataset.preview;
    image.nextElementSibling.textContent = tile.dataset.path;
  }
});
