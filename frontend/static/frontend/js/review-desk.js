// `<review-desk>`: turns key presses and clicks into decisions, one document at a time.
import { toggleExplanation } from "./explanation.js";
import { getApiUrl, sendJson } from "./http.js";
import { KeyboardElement } from "./keyboard-element.js";
import { enqueueRequest, enqueueTask, isOutboxEmpty } from "./outbox.js";
import "./page-viewer.js";
import { ReviewQueue } from "./review-queue.js";
import "./type-picker.js";
import { formatMessage, generateId } from "./utils.js";

const POLL_INTERVAL_MS = 2000;
const ACTIONS_BY_KEY = {
  Backspace: "undo",
  ArrowRight: "skip",
  "!": "flag",
  ".": "why",
  ">": "split",
  "<": "join",
  "*": "train",
};

customElements.define("review-desk", class extends KeyboardElement {
  actions = {
    flag: () => this.#openFlagDialog(),
    join: () => this.#joinDocument(),
    keys: () => this.showShortcutHelp(),
    skip: () => this.#skipDocument(),
    split: () => this.#splitDocument(),
    train: () => this.#requestTraining(),
    undo: () => this.#undoLastStep(),
    unskip: () => this.#restoreSkippedDocuments(),
    why: () => this.#toggleExplanation(),
  };
  /** Steps as `{ card, undo }`, the latest last. A boundary change has no `card`. */
  #undoStack = [];
  #skippedIds = new Set();
  #lastRefresh = Promise.resolve();
  #queue;
  #pollTimer;

  async connectedCallback() {
    super.connectedCallback();
    this.#queue = new ReviewQueue(this.dataset.cards);
    this.addEventListener("pick", ({ detail }) => this.#confirmType(detail));
    this.querySelector(".flagging").onclose = ({ target: dialog }) => {
      if (dialog.returnValue) this.#flagDocument(dialog.querySelector("input").value);
    };
    this.#pollTimer = setInterval(() => {
      if (this.#needsPolling) this.#refreshQueue();
    }, POLL_INTERVAL_MS);
    if (this.dataset.start) {
      await this.#queue.openDocument(this.dataset.start).catch((error) => this.#showError(error));
    }
    this.#refreshQueue();
  }

  disconnectedCallback() {
    super.disconnectedCallback();
    clearInterval(this.#pollTimer);
  }

  get #viewer() {
    return this.querySelector("page-viewer");
  }

  get #needsPolling() {
    const { currentCard, serverState, cardsAwaitingSuggestion } = this.#queue;
    if (!currentCard || serverState.training || !serverState.version) return true;
    return cardsAwaitingSuggestion.length > 0;
  }

  getKeyHandler(key, event) {
    const suggestionKey = CSS.escape(key === "Enter" ? "1" : key);
    const suggestion = this.querySelector(`.suggestions [data-key="${suggestionKey}"]`);
    if (suggestion) return () => this.#confirmType(suggestion);
    return (
      this.#viewer?.getKeyHandler(key, event) ??
      this.actions[ACTIONS_BY_KEY[key]] ??
      this.querySelector("type-picker").getKeyHandler(key)
    );
  }

  handleButtonClick(button) {
    if (button.matches(".suggestions [data-type]")) this.#confirmType(button);
  }

  #confirmType(typeButton) {
    const card = this.#queue.currentCard;
    if (!card) return;
    const id = generateId();
    const request = enqueueRequest(getApiUrl("decisions/"), {
      id,
      document: card.dataset.document,
      type: typeButton.dataset.type,
      seen: card.dataset.decision || null,
      saw_suggestion: Boolean(card.querySelector("[data-type]")),
    });
    const sendUndo = () => enqueueRequest(getApiUrl(`decisions/${id}/undo/`));
    this.#advanceQueue(request, sendUndo, `${card.dataset.path}: ${typeButton.dataset.name}`);
  }

  #openFlagDialog() {
    if (!this.#queue.currentCard) return;
    const dialog = this.querySelector(".flagging");
    dialog.returnValue = "";
    dialog.querySelector("input").value = "";
    dialog.showModal();
  }

  #flagDocument(note) {
    const { document: documentId, path } = this.#queue.currentCard.dataset;
    const actionId = generateId();
    const url = getApiUrl(`documents/${documentId}/`);
    const request = enqueueRequest(url, { flag: note, action: actionId }, "PATCH");
    const sendUndo = () => enqueueRequest(getApiUrl("documents/undo/"), { action: actionId });
    this.#advanceQueue(request, sendUndo, formatMessage(gettext("%(path)s: flagged"), { path }));
  }

  /** Show the next card optimistically, while `request` saves the change to the current one. */
  async #advanceQueue(request, sendUndo, message) {
    const card = this.#queue.shiftCard();
    const undo = () => {
      sendUndo().catch((error) => this.#showError(error)).then(() => this.#refreshQueue([card]));
      this.#restoreCard(card);
    };
    const step = { card, undo };
    this.#undoStack.push(step);
    this.#renderDesk(message);
    try {
      await request;
    } catch {
      this.#discardStep(step);
      this.showStatus(formatMessage(gettext("%(path)s: not saved"), card.dataset));
      this.#queue.excludedIds.delete(card.dataset.document);
      this.#refreshQueue();
      return;
    }
    await this.#refreshQueue();
    const isLatestStep = this.#undoStack.findLast((other) => other.card === card) === step;
    if (isLatestStep) this.#queue.excludedIds.delete(card.dataset.document);
  }

  #skipDocument() {
    if (!this.#queue.currentCard) return;
    const card = this.#queue.shiftCard();
    this.#undoStack.push({ card, undo: () => this.#restoreCard(card) });
    this.#skippedIds.add(card.dataset.document);
    const template = gettext("%(path)s: skipped until you next open Review");
    this.#renderDesk(formatMessage(template, card.dataset));
    this.#refreshQueue();
  }

  #restoreSkippedDocuments() {
    for (const documentId of this.#skippedIds) this.#queue.excludedIds.delete(documentId);
    this.#skippedIds.clear();
    this.#refreshQueue();
  }

  #splitDocument() {
    if (!this.#viewer?.pageIndex) {
      this.showStatus(gettext("Turn to the page on which the new document starts."));
      return;
    }
    const { pageIndex, pageIds } = this.#viewer;
    this.#changeBoundary({
      operation: "split",
      body: { before: pageIndex + 1 },
      pageId: pageIds[pageIndex],
      message: gettext("Split in two."),
      undoMessage: gettext("Undone: joined again."),
    });
  }

  #joinDocument() {
    if (!this.querySelector("[data-action=join]")?.checkVisibility()) {
      this.showStatus(gettext("This page cannot be joined to the document before."));
      return;
    }
    this.#changeBoundary({
      operation: "join",
      body: {},
      pageId: this.#viewer.pageIds[0],
      message: gettext("Joined to the document before."),
      undoMessage: gettext("Undone: split again."),
    });
  }

  /** Split or join the current document at `pageId`, as one undo step. */
  async #changeBoundary({ operation, body, pageId, message, undoMessage }) {
    const url = getApiUrl(`documents/${this.#queue.currentCard.dataset.document}/${operation}/`);
    const sendChange = async () => (await sendJson(url, body)).map((row) => row.document_id);
    // The page still identifies the boundary after a colleague has replaced its document.
    const sendUndo = async () => {
      const boundary = { starts: operation === "join", undo: true };
      const page = await enqueueRequest(getApiUrl(`pages/${pageId}/boundary/`), boundary);
      return [page.document];
    };
    const success = this.#replaceCards(enqueueTask(sendChange), message);
    const undo = async () => {
      if (await success) this.#replaceCards(sendUndo(), undoMessage);
    };
    // Pushed before the response, so that an early undo cannot revert an older step.
    const step = { undo };
    this.#undoStack.push(step);
    if (!(await success)) this.#discardStep(step);
  }

  /** Show the documents whose ids `request` resolves with. Resolve with false if it fails. */
  async #replaceCards(request, message) {
    try {
      const documentIds = await request;
      // The prefetched neighbors may have been superseded too.
      await this.#lastRefresh;
      this.#queue.cards = [];
      for (const documentId of documentIds.toReversed()) await this.#queue.openDocument(documentId);
      this.#renderDesk(message);
      // The delay lets the server revise the other proposed boundaries.
      setTimeout(() => this.#refreshQueue(), POLL_INTERVAL_MS);
      return true;
    } catch (error) {
      this.#showError(error);
      return false;
    }
  }

  #toggleExplanation() {
    if (this.#queue.currentCard) toggleExplanation(this.#queue.currentCard);
  }

  #undoLastStep() {
    const step = this.#undoStack.pop();
    if (step) step.undo();
    else this.showStatus(gettext("There is nothing to undo."));
  }

  #discardStep(step) {
    this.#undoStack = this.#undoStack.filter((other) => other !== step);
  }

  #restoreCard(card) {
    this.#skippedIds.delete(card.dataset.document);
    this.#queue.unshiftCard(card);
    this.#renderDesk(formatMessage(gettext("Undone: %(path)s"), card.dataset));
  }

  async #requestTraining() {
    try {
      const url = getApiUrl("versions/");
      const version = await enqueueTask(() => sendJson(url, { ask_first: true }));
      this.#queue.serverState.training = version.number;
      this.#renderDesk(gettext("Training. You can go on reviewing."));
    } catch (error) {
      this.#showError(error);
    }
  }

  /**
   * Refill the queue, and reload the panels of `staleCards`.
   * Refreshes run one at a time, so that responses cannot arrive out of order.
   */
  #refreshQueue(staleCards = []) {
    this.#lastRefresh = this.#lastRefresh.then(async () => {
      const wasTraining = Boolean(this.#queue.serverState.training);
      try {
        if (this.isConnected) await this.#queue.refillCards();
        if (this.isConnected && isOutboxEmpty()) await this.#queue.reloadPanels(staleCards);
      } catch (error) {
        this.#showError(error);
        return;
      }
      const { training, outcome } = this.#queue.serverState;
      this.#renderDesk(wasTraining && !training ? outcome : "");
    });
    return this.#lastRefresh;
  }

  #showError(error) {
    this.showStatus(error.message);
  }

  /** Render the queue's state. An empty `message` leaves the status line unchanged. */
  #renderDesk(message) {
    const { currentCard, serverState } = this.#queue;
    const slot = this.querySelector(".card-slot");
    if (slot.firstElementChild !== currentCard) {
      slot.replaceChildren(currentCard ?? "");
      htmx.process(slot);
    }
    const remainingCount = Number(serverState.left ?? 0);
    this.#renderEmptyState(remainingCount);
    this.#renderFooter(remainingCount);
    if (message) this.showStatus(message);
  }

  #renderEmptyState(remainingCount) {
    const { currentCard, serverState, excludedIds } = this.#queue;
    let state = remainingCount ? "unfinished" : "finished";
    if (serverState.auditHasEnded) state = "ended";
    this.querySelector(".empty").hidden = Boolean(currentCard) || !isOutboxEmpty();
    for (const panel of this.querySelectorAll(".empty > [data-state]")) {
      panel.hidden = panel.dataset.state !== state;
    }
    this.querySelector(".skipped").hidden = !this.#skippedIds.size;
    this.querySelector(".leased").hidden = remainingCount <= excludedIds.size;
  }

  #renderFooter(remainingCount) {
    const template = ngettext(
      "%(count)s document to review",
      "%(count)s documents to review",
      remainingCount,
    );
    this.querySelector(".left").textContent = formatMessage(template, { count: remainingCount });
    const { training, version } = this.#queue.serverState;
    const trainButton = this.querySelector("[data-action=train]");
    trainButton.disabled = Boolean(training);
    if (training) trainButton.textContent = gettext("Learning…");
    else trainButton.textContent = version ? gettext("Retrain") : gettext("Train");
  }
});
