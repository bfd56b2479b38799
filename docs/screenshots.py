"""Regenerates the guide's screenshots from the sample collection: `python -m docs.screenshots`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page

from benchmarks.harness.installation import Installation, open_signed_in_page

IMAGE_DIRECTORY = Path(__file__).parent / "images"
RENDER_DELAY_MS = 1500


def save_screenshot(page: Page, name: str) -> None:
    """Wait for `page` to render, and save it as a 256-color PNG file in `IMAGE_DIRECTORY`."""
    path = IMAGE_DIRECTORY / f"{name}.png"
    page.wait_for_timeout(RENDER_DELAY_MS)
    page.screenshot(path=path)
    Image.open(path).quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def capture_screenshots(page: Page) -> None:
    """Load the sample collection, and capture each page that the guide shows."""
    page.set_default_timeout(90_000)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.get_by_role("button", name="Load a sample collection").click()
    page.get_by_text("24 pages read").wait_for()

    page.get_by_role("link", name="Start reviewing").click()
    page.locator(".suggestions .primary").wait_for()
    save_screenshot(page, "review")

    collection_url = page.url.partition("review/")[0]
    page.goto(collection_url)
    save_screenshot(page, "collection")

    page.goto(f"{collection_url}sheets/")
    page.wait_for_timeout(RENDER_DELAY_MS)
    page.locator("[aria-busy=false] .tile").last.click()
    save_screenshot(page, "sheets")

    api_url = collection_url.replace("/collections/", "/api/collections/")
    batch_id = page.request.get(f"{api_url}batches/").json()["results"][0]["id"]
    page.goto(f"{collection_url}batches/{batch_id}/boundaries/")
    save_screenshot(page, "boundaries")

    page.goto(f"{collection_url}documents/?q=committee")
    page.locator(".sheet a").first.click()
    save_screenshot(page, "document")


if __name__ == "__main__":
    with (
        TemporaryDirectory() as data_directory,
        Installation(Path(data_directory)).run_server() as server,
        open_signed_in_page(server) as browser_page,
    ):
        capture_screenshots(browser_page)
