// Creating and parsing elements, and selecting among the elements of a list or grid.

/** Create a `tag` element with `properties`. Strings in `children` become text, never markup. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Create a `<ul>` with one item for each string in `lines`. */
export function createList(lines) {
  return createElement("ul", {}, ...lines.map((line) => createElement("li", {}, line)));
}

/** Create a button that reads "Dismiss" and calls `onclick`. */
export function createDismissButton(onclick) {
  return createElement("button", { onclick }, gettext("Dismiss"));
}

/** Parse the root element of `html` in the live document, so that its images start to load. */
export function parseElement(html) {
  return createElement("div", { innerHTML: html }).firstElementChild;
}

/** Parse `html` into an inert document, which loads no images. */
export function parseDocument(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/** Make the browser ask for confirmation before unloading the page while `isBusy()` is true. */
export function warnBeforeUnload(isBusy) {
  addEventListener("beforeunload", (event) => {
    if (isBusy()) event.preventDefault();
  });
}

/** Return `items` from `anchor` to `target`, inclusive and in list order. Ignore an absent end. */
export function getRange(items, anchor, target) {
  const indices = [items.indexOf(anchor), items.indexOf(target)].filter((index) => index >= 0);
  return items.slice(Math.min(...indices), Math.max(...indices) + 1);
}

/**
 * Return the element that `arrowKey` moves to from `current`, in the wrapping grid `items`.
 * The result is the first item if `current` is not in the grid, and undefined beyond its ends.
 */
export function findGridNeighbor(items, current, arrowKey) {
  if (!items.includes(current)) return items[0];
  const getTop = (item) => Math.round(item.getBoundingClientRect().top);
  const columnCount = items.filter((item) => getTop(item) === getTop(items[0])).length;
  const offsets = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount };
  return items[items.indexOf(current) + offsets[arrowKey]];
}
