// Keeps one history entry for each page, and restores its scroll position on Back and Forward.

const getScrollKey = (path) => `scroll ${path}`;

// htmx would push an entry for every submission of a form, even if the URL is unchanged.
document.addEventListener("htmx:beforeHistoryUpdate", ({ detail }) => {
  const { pathname, search } = new URL(detail.history.path, location.href);
  const isSameUrl = pathname === location.pathname && search === location.search;
  if (isSameUrl) detail.history.type = "replace";
});

// htmx restores the position only from its history cache, which is off since it would be stale.
document.addEventListener("htmx:beforeHistorySave", ({ detail }) => {
  sessionStorage.setItem(getScrollKey(detail.path), scrollY);
});

document.addEventListener("htmx:historyRestore", ({ detail }) => {
  scrollTo(0, sessionStorage.getItem(getScrollKey(detail.path)));
});
