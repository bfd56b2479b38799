// Cancels the second click of a double click that starts or ends on a button that changes data.
// The page may have been swapped between the clicks, so the second can hit an unrelated control.

const SUBMIT_BUTTONS = [
  ":is(form button, button[form]):not([type=button])",
  "button[hx-post]",
  "bulk-changes button",
  "undo-tray button",
].join(", ");
let startedOnSubmitButton = false;

addEventListener("click", (event) => {
  const isSubmitButton = Boolean(event.target.closest(SUBMIT_BUTTONS));
  if (event.detail === 1) startedOnSubmitButton = isSubmitButton;
  if (event.detail > 1 && (isSubmitButton || startedOnSubmitButton)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}, { capture: true });
