// The prefetch buffer of the review page, so that the next scan is loaded before it is needed.
// A card is the server-rendered `<article>` of one document.
import { parseElement } from "./dom.js";
import { postForm } from "./http.js";

/** Fetched cards are appended only while the buffer holds at most this many. */
const REFILL_THRESHOLD = 3;

const getDocumentId = (card) => card.dataset.document;

/** The prefetched cards in review order. The first is the one on screen. */
export class ReviewQueue {
  cards = [];
  /** Ids of the documents that the server must not send again: skipped, or decided but unsaved. */
  excludedIds = new Set();
  /** From the last response: `left`, `gone`, `auditHasEnded`, `version`, `training`, `outcome`. */
  serverState = {};
  #url;

  constructor(url) {
    this.#url = url;
  }

  get currentCard() {
    return this.cards[0];
  }

  /** The cards that were loaded before the model had classified their documents. */
  get cardsAwaitingSuggestion() {
    return this.cards.filter((card) => card.querySelector("[data-awaits-suggestion]"));
  }

  /** Remove and return the current card, and exclude its document from later refills. */
  shiftCard() {
    const card = this.cards.shift();
    this.excludedIds.add(getDocumentId(card));
    return card;
  }

  /** Make `card` the current card, in place of any other card of its document. */
  unshiftCard(card) {
    const documentId = getDocumentId(card);
    this.excludedIds.delete(documentId);
    this.cards = [card, ...this.cards.filter((other) => getDocumentId(other) !== documentId)];
  }

  /** Fetch the card of `documentId` and make it the current card, if the document exists. */
  async openDocument(documentId) {
    const container = await this.#fetchCards("document", [documentId]);
    if (container.firstElementChild) this.unshiftCard(container.firstElementChild);
  }

  /** Reload the suggestions, flag and decision of `cards`. Their viewers keep page and zoom. */
  async reloadPanels(cards) {
    if (!cards.length) return;
    const container = await this.#fetchCards("document", cards.map(getDocumentId));
    for (const newCard of container.children) {
      const card = this.cards.find((other) => getDocumentId(other) === getDocumentId(newCard));
      if (!card) continue;
      const panel = card.querySelector(".suggestions");
      const newPanel = newCard.querySelector(".suggestions");
      // An unchanged panel stays, so that it keeps the focus.
      if (panel.textContent === newPanel.textContent) continue;
      card.dataset.decision = newCard.dataset.decision;
      panel.replaceWith(newPanel);
      htmx.process(newPanel);
    }
  }

  /** Update `serverState`, drop the cards of superseded documents, and fetch the next cards. */
  async refillCards() {
    const heldIds = this.#getHeldIds();
    const container = await this.#fetchCards("held", heldIds);
    const hasModelChanged = this.#hasModelChanged(container.dataset);
    this.serverState = { ...container.dataset };
    this.cards = this.#getCardsExcept(
      (card) => this.serverState.gone.includes(getDocumentId(card)),
    );
    if (hasModelChanged) await this.#replacePrefetchedCards();
    else if (this.cards.length <= REFILL_THRESHOLD) this.#appendCards(container, heldIds);
    if (this.serverState.version) await this.reloadPanels(this.cardsAwaitingSuggestion);
  }

  #hasModelChanged(newState) {
    const { version, training } = this.serverState;
    if (version === undefined) return false;
    return version !== newState.version || Boolean(training && !newState.training);
  }

  /** Fetch all cards but the current one again, in the new model's order. */
  async #replacePrefetchedCards() {
    const staleCards = this.cards.slice(1);
    const isStale = (card) => staleCards.includes(card);
    // The stale cards stay usable during the request, so that a fast reviewer never waits.
    const heldIds = this.#getHeldIds(this.#getCardsExcept(isStale));
    const container = await this.#fetchCards("held", heldIds);
    this.cards = this.#getCardsExcept(isStale);
    this.#appendCards(container);
  }

  /** Filter the cards. The current one always stays, so that no key decides the wrong document. */
  #getCardsExcept(predicate) {
    return this.cards.filter((card, index) => index === 0 || !predicate(card));
  }

  /** Append the cards in `container` that are neither held now nor in `previouslyHeldIds`. */
  #appendCards(container, previouslyHeldIds = []) {
    const heldIds = new Set([...previouslyHeldIds, ...this.#getHeldIds()]);
    this.cards.push(...[...container.children].filter((card) => !heldIds.has(getDocumentId(card))));
  }

  #getHeldIds(cards = this.cards) {
    return [...new Set([...this.excludedIds, ...cards.map(getDocumentId)])];
  }

  /** POST `documentIds` as `fieldName`, start decoding the scans, and return the cards' parent. */
  async #fetchCards(fieldName, documentIds) {
    const body = new URLSearchParams(documentIds.map((documentId) => [fieldName, documentId]));
    const response = await postForm(this.#url, body);
    const container = parseElement(await response.text());
    for (const image of container.querySelectorAll("img[src]")) image.decode().catch(() => {});
    return container;
  }
}
