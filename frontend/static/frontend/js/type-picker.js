// `<type-picker>`: the list of document types, with shortcuts and type-ahead search.
// It dispatches a `pick` event whose `detail` is the selected type's button.
import { createElement } from "./dom.js";
import { getApiUrl, sendJson } from "./http.js";
import { formatMessage } from "./utils.js";

const NO_MATCH = -1;
const EXACT_MATCH = 0;

/** Fold the case, diacritics and underscores of `text`. */
function normalizeText(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase().trim();
}

/** Rank how well `name` matches `query`, from `EXACT_MATCH` upward, or return `NO_MATCH`. */
function rankMatch(name, query) {
  const words = name.split(/[^\p{L}\p{N}]+/u);
  const terms = query.split(/\s+/);
  return [
    name === query,
    name.startsWith(query),
    terms.every((term) => words.some((word) => word.startsWith(term))),
    terms.every((term) => name.includes(term)),
  ].indexOf(true);
}

customElements.define("type-picker", class extends HTMLElement {
  #searchInput;
  #list;
  #addButton;
  #typeButtons;
  #highlightedButton;
  #isCreating = false;

  connectedCallback() {
    this.#searchInput = this.querySelector(".find");
    this.#list = this.querySelector(".choices");
    this.#addButton = this.querySelector(".add");
    this.#typeButtons = [...this.#list.children];
    this.#searchInput.oninput = () => this.#filterTypes();
    this.#searchInput.onkeydown = (event) => this.#handleSearchKey(event);
    this.onclick = ({ target, detail: clickCount }) => {
      if (clickCount < 2) this.#pickType(target.closest("button"));
    };
  }

  /** Return the handler for `key`. If no type has a shortcut, any letter starts the search. */
  getKeyHandler(key) {
    const button = this.#typeButtons.find(({ dataset }) => dataset.key === key);
    if (button) return () => this.#pickType(button);
    if (key === "/") return () => this.#startSearch("");
    if (/^\p{L}$/u.test(key) && !this.querySelector("kbd")) return () => this.#startSearch(key);
    return undefined;
  }

  #startSearch(text) {
    this.#searchInput.value = text;
    this.#searchInput.focus();
    this.#filterTypes();
  }

  #endSearch() {
    if (!this.#searchInput.value && document.activeElement !== this.#searchInput) return;
    this.#searchInput.value = "";
    this.#searchInput.blur();
    this.#filterTypes();
  }

  #handleSearchKey(event) {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") this.#moveHighlight(1);
    else if (event.key === "ArrowUp") this.#moveHighlight(-1);
    else if (event.key === "Enter") this.#pickType(this.#highlightedButton);
    else if (event.key === "Escape") this.#endSearch();
    else return;
    event.preventDefault();
  }

  /** Show the types that match the search, best first. An empty search ranks all equally. */
  #filterTypes() {
    const query = normalizeText(this.#searchInput.value);
    const ranks = new Map();
    for (const button of this.#typeButtons) {
      const rank = query ? rankMatch(normalizeText(button.dataset.name), query) : EXACT_MATCH;
      ranks.set(button, rank);
      button.hidden = rank === NO_MATCH;
    }
    const matches = this.#typeButtons.filter((button) => !button.hidden);
    matches.sort((a, b) => ranks.get(a) - ranks.get(b));
    this.#list.prepend(...matches);

    const isReadOnly = "fixed" in this.dataset;
    const name = this.#searchInput.value.trim();
    this.#addButton.hidden = !query || ranks.get(matches[0]) === EXACT_MATCH || isReadOnly;
    this.#addButton.textContent = formatMessage(gettext("Add the type “%(name)s”"), { name });
    // A typo and Enter must not create a type, so only an arrow key highlights the add button.
    this.#highlightButton(query ? matches[0] : undefined);
  }

  #moveHighlight(offset) {
    const buttons = [...this.querySelectorAll("button:not([hidden])")];
    const index = (buttons.indexOf(this.#highlightedButton) + offset) % buttons.length;
    this.#highlightButton(buttons.at(index));
  }

  #highlightButton(button) {
    this.#highlightedButton?.classList.remove("first");
    this.#highlightedButton = button;
    button?.classList.add("first");
    button?.scrollIntoView({ block: "nearest" });
    this.querySelector("[role=status]").textContent = button?.title || button?.textContent || "";
  }

  async #pickType(button) {
    const typeButton =
      button === this.#addButton ? await this.#createType(this.#searchInput.value) : button;
    if (!typeButton) return;
    this.#endSearch();
    this.dispatchEvent(new CustomEvent("pick", { detail: typeButton, bubbles: true }));
  }

  /** Create or restore the type `requestedName`. Return its button, or null on failure. */
  async #createType(requestedName) {
    // A second Enter during the request would pick the new type for the next document too.
    if (this.#isCreating) return null;
    this.#isCreating = true;
    try {
      const { id, name, retired } = await sendJson(getApiUrl("types/"), { name: requestedName });
      if (retired) await sendJson(getApiUrl(`types/${id}/restore/`));
      const label = createElement("span", {}, name);
      const button = createElement("button", { type: "button", title: name }, label);
      Object.assign(button.dataset, { type: id, name });
      this.#typeButtons.push(button);
      return button;
    } catch (error) {
      this.#addButton.textContent = error.message;
      return null;
    } finally {
      this.#isCreating = false;
    }
  }
});
