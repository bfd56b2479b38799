// Message formatting, identifiers and delays.

/** Replace each `%(name)s` in `template` with `values[name]`, formatted for the page's locale. */
export function formatMessage(template, values) {
  const locale = document.documentElement.lang;
  return template.replace(/%\((\w+)\)s/g, (_, name) => values[name].toLocaleString(locale));
}

/** Generate a random UUID as 32 hex digits. `crypto.randomUUID` is unavailable without TLS. */
export function generateId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Return a promise that resolves after `delayMs` milliseconds. */
export function sleepMs(delayMs) {
  return new Promise((resolve) => setTimeout(resolve, delayMs));
}
