"""Playwright steps and checks that the browser tests and the end-to-end tests share."""

from contextlib import contextmanager

from playwright.sync_api import expect

# With its set-up, a test whose first unmet condition times out ends within 30 s.
TIMEOUT_MS = 20_000
# For the steps that wait for a worker to load its models and process a batch.
WORKER_TIMEOUT_MS = 120_000
# htmx attaches its listeners when it settles swapped content. Until then, input would be lost.
UNSETTLED_CONTENT_CHECK = """new MutationObserver(() => {
    if (document.querySelector(".htmx-added")) throw Error("Content was shown before it settled.");
}).observe(document, { childList: true, subtree: true })"""


@contextmanager
def monitor_page(page, base_url, timeout_ms=TIMEOUT_MS):
    """Set the timeouts of `page`, and assert on exit that it had no errors.

    Errors are uncaught exceptions, content security policy violations, and requests to any origin
    but `base_url`.
    """
    errors = []

    def record_policy_violation(message):
        if "Content Security" in message.text:
            errors.append(message.text)

    def record_external_request(request):
        if not request.url.startswith((base_url, "data:")):
            errors.append(request.url)

    page.context.set_default_timeout(timeout_ms)
    expect.set_options(timeout=timeout_ms)
    page.add_init_script(UNSETTLED_CONTENT_CHECK)
    page.evaluate(UNSETTLED_CONTENT_CHECK)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", record_policy_violation)
    page.on("request", record_external_request)
    yield
    assert errors == [], f"The page had errors: {errors}"


def open_tab(page, name):
    """Follow the link `name` in the collection's navigation bar."""
    page.get_by_role("navigation", name="Collection").get_by_role("link", name=name).click()


def click_button(page, name):
    """Click the button whose accessible name is exactly `name`."""
    page.get_by_role("button", name=name, exact=True).click()


def upload_directory(page, directory, *, is_labeled=False):
    """Upload `directory`. With `is_labeled`, its subdirectories name the document types."""
    page.locator("input[name=folder]").set_input_files(directory)
    if is_labeled:
        page.get_by_label("names are the document types").check()
    click_button(page, "Upload")


def wait_for_empty_outbox(page):
    """Wait until the server has answered every request that the outbox has stored."""
    page.wait_for_function("() => localStorage.length === 0")
