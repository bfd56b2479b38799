// Shows the offline notice, and drops the response to a navigation that a later one superseded.

/** The htmx event detail of the only request whose response may replace the body. */
let latestNavigation;

function setOfflineNotice(isOffline) {
  document.getElementById("offline").hidden = !isOffline;
}

document.addEventListener("htmx:sendError", () => setOfflineNotice(true));
document.addEventListener("htmx:afterOnLoad", () => setOfflineNotice(false));

// As in native navigation the latest request wins, but a reload never supersedes a pending link.
document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.target !== document.body) return;
  const isLinkPending =
    latestNavigation?.boosted && latestNavigation.xhr.readyState !== XMLHttpRequest.DONE;
  if (detail.boosted || !isLinkPending) latestNavigation = detail;
});

document.addEventListener("htmx:historyCacheMiss", ({ detail }) => {
  latestNavigation = detail;
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target === document.body && detail.xhr !== latestNavigation.xhr) {
    detail.shouldSwap = false;
  }
});
