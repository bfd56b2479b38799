"""A simulated archivist classifies RVL-CDIP's 1,920 pages in Chromium, from type names alone.

It uses only what the page shows, and takes the true type from each document's directory name.
"""

import csv
import random
import shutil
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, quantiles
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page

from benchmarks.harness import rvl_cdip
from benchmarks.harness.installation import Installation, open_signed_in_page
from benchmarks.harness.metrics import Figure
from benchmarks.harness.rvl_cdip import get_true_type

TARGET_ACCURACY = 95
# The probability of overlooking a misclassified document on a contact sheet.
MISS_RATE = 0.1
# Inputs per document in single-document review. A sheet that costs more is not worth using.
SINGLE_REVIEW_COST = 1
SINGLE_REVIEW_BATCH_SIZE = 20
TIMED_DECISION_COUNT = 40
LOADED_SHEET_SELECTOR = "contact-sheets[aria-busy=false]"
# Returns each tile's path, and the alternative types that it offers as buttons.
READ_TILES_SCRIPT = """tiles => tiles.map(tile => [
    tile.dataset.path,
    [...tile.querySelectorAll(".others button")].map(button => button.dataset.name),
])"""
# Records the milliseconds from each key press to the first frame that shows the next scan.
RECORD_LATENCIES_SCRIPT = """() => {
    window.latencies = [];
    addEventListener("keydown", async ({ timeStamp }) => {
        const previousImage = document.querySelector(".paper img");
        const waitForFrame = () => new Promise(requestAnimationFrame);
        let image;
        do {
            await waitForFrame();
            image = document.querySelector(".paper img");
        } while (!image?.naturalWidth || image === previousImage);
        await waitForFrame();
        latencies.push(performance.now() - timeStamp);
    }, true);
}"""


@dataclass
class Archivist:
    """A simulated user who counts inputs (keys and clicks) and the documents inspected."""

    page: Page
    rng: random.Random = field(default_factory=lambda: random.Random(0))  # noqa: S311
    input_count: int = 0
    thumbnail_count: int = 0
    opened_document_count: int = 0

    def click_element(self, element: Locator) -> None:
        """Click `element`, at the cost of one input."""
        self.input_count += 1
        element.click()

    def press_key(self, key: str) -> None:
        """Press `key`, at the cost of one input."""
        self.input_count += 1
        self.page.keyboard.press(key)

    def navigate_to(self, link_name: str) -> None:
        """Click a link in the navigation bar."""
        navigation = self.page.get_by_role("navigation")
        self.click_element(navigation.get_by_role("link", name=link_name, exact=True))

    def choose_type(self, type_name: str) -> None:
        """Press the shortcut key that the page shows for a type."""
        choice = self.page.locator(f'.choices [data-name="{type_name}"]')
        self.press_key(choice.get_attribute("data-key") or "")

    def review_contact_sheet(self) -> float | None:
        """Correct and confirm one sheet. Return the inputs per document, or `None` if empty."""
        self.page.locator(LOADED_SHEET_SELECTOR).wait_for()
        tiles = self.page.locator("[data-document]")
        tile_contents = tiles.evaluate_all(READ_TILES_SCRIPT)
        if not tile_contents:
            return None
        initial_input_count = self.input_count
        self.thumbnail_count += len(tile_contents)
        tiles.first.hover()
        while self.page.locator("[data-document]:not([data-seen])").count():
            self.page.mouse.wheel(0, 400)
            self.page.wait_for_timeout(60)
        self._correct_tiles(tiles, tile_contents)
        with self.page.expect_response("**/sheets/next/*"):
            self.press_key("Enter")
        return (self.input_count - initial_input_count) / len(tile_contents)

    def _correct_tiles(self, tiles: Locator, tile_contents: list[tuple[str, list[str]]]) -> None:
        """Relabel misclassified tiles: by their own button, else by selection and a shortcut."""
        sheet_type = self.page.locator(".contact").get_attribute("data-name")
        corrections_by_type: dict[str, list[tuple[Locator, bool]]] = defaultdict(list)
        for index, (path, offered_types) in enumerate(tile_contents):
            true_type = get_true_type(path)
            if true_type != sheet_type and self.rng.random() >= MISS_RATE:
                corrections_by_type[true_type].append(
                    (tiles.nth(index), true_type in offered_types)
                )
        for true_type, corrections in corrections_by_type.items():
            for tile, is_offered in corrections:
                selector = f'[data-name="{true_type}"]' if is_offered else ".tile"
                self.click_element(tile.locator(selector))
            if not all(is_offered for _, is_offered in corrections):
                self.choose_type(true_type)

    def review_single_documents(self, max_count: int) -> None:
        """Label up to `max_count` documents of the review queue, one at a time."""
        for _ in range(max_count):
            self.page.locator("article, .empty:visible").first.wait_for()
            article = self.page.locator("article")
            if not article.count():
                return
            self.opened_document_count += 1
            self.choose_type(get_true_type(article.get_attribute("data-path") or ""))
            self.page.wait_for_timeout(300)


def run_benchmark(dataset_directory: Path) -> list[Figure]:
    """Return the effort to reach `TARGET_ACCURACY`, and the review page's key latency."""
    source = rvl_cdip.prepare_unlabeled_installation(dataset_directory)
    type_names = sorted(path.name for path in (dataset_directory / "rvl-cdip" / "learn").iterdir())
    with TemporaryDirectory() as temporary_directory:
        installation = Installation(Path(temporary_directory, "data"))
        shutil.copytree(source.data_directory, installation.data_directory)
        with installation.run_server() as server, open_signed_in_page(server) as page:
            installation.run_command(
                "add_types", *type_names, "--collection", rvl_cdip.COLLECTION_NAME
            )
            page.get_by_role("link", name=rvl_cdip.COLLECTION_NAME).click()
            archivist = Archivist(page)
            _review_until_target(archivist, installation)
            rows = installation.export_rows(rvl_cdip.COLLECTION_NAME)
            p95_latency = quantiles(_measure_key_latencies(page), n=20)[-1]
    return [
        Figure("documents", len(rows), at_least=1920),
        Figure("right in the export", _compute_accuracy(rows), "%", at_least=TARGET_ACCURACY),
        Figure("keys and clicks", archivist.input_count, at_most=640),
        Figure("thumbnails looked over", archivist.thumbnail_count, at_most=2500),
        Figure("documents opened one at a time", archivist.opened_document_count),
        Figure("auto-accepted", sum(row["status"] == "auto-accepted" for row in rows)),
        Figure("from a key to the next scan, 95th percentile", p95_latency, " ms", at_most=100),
    ]


def _review_until_target(archivist: Archivist, installation: Installation) -> None:
    """Review until the export reaches `TARGET_ACCURACY` or nothing is left to review.

    Uses contact sheets, and single documents whenever the last five sheets cost more.
    """
    archivist.navigate_to("Contact sheets")
    sheet_costs: list[float] = []
    while (accuracy := _fetch_export_accuracy(archivist.page)) < TARGET_ACCURACY:
        print(f"{accuracy:.1f}% correct after {archivist.input_count} inputs", flush=True)
        # A person spends longer on a sheet than retraining on the previous sheet takes.
        _wait_for_jobs(installation)
        cost = archivist.review_contact_sheet()
        sheet_costs.append(SINGLE_REVIEW_COST if cost is None else cost)
        if cost is None or mean(sheet_costs[-5:]) > SINGLE_REVIEW_COST:
            previous_count = archivist.opened_document_count
            archivist.navigate_to("Review")
            archivist.review_single_documents(SINGLE_REVIEW_BATCH_SIZE)
            if cost is None and archivist.opened_document_count == previous_count:
                return
            archivist.navigate_to("Contact sheets")
    # The last retraining can take the accuracy below the target again.
    _wait_for_jobs(installation)
    if _fetch_export_accuracy(archivist.page) < TARGET_ACCURACY:
        _review_until_target(archivist, installation)


def _measure_key_latencies(page: Page) -> list[float]:
    """Confirm remaining documents while the model retrains, and return each latency in ms."""
    page.get_by_role("link", name="Review", exact=True).click()
    page.locator("article").wait_for()
    page.evaluate(RECORD_LATENCIES_SCRIPT)
    page.wait_for_timeout(1000)
    remaining_count = int(page.locator(".left").inner_text().split()[0].replace(",", ""))
    for _ in range(min(TIMED_DECISION_COUNT, remaining_count - 1)):
        page.keyboard.press("Enter")
        page.wait_for_timeout(500)
    return list(page.evaluate("latencies"))


def _compute_accuracy(rows: Sequence[dict[str, str]]) -> float:
    """Return the percentage of exported rows that have their true type."""
    return 100 * mean(row["type"] == get_true_type(row["path"]) for row in rows)


def _fetch_export_accuracy(page: Page) -> float:
    page.locator("main[data-api]").wait_for()
    api_url = page.evaluate("location.origin + document.querySelector('main').dataset.api")
    lines = page.request.get(f"{api_url}export/csv/").text().splitlines()
    return _compute_accuracy(list(csv.DictReader(lines)))


def _wait_for_jobs(installation: Installation) -> None:
    with closing(sqlite3.connect(installation.sqlite_path)) as database:
        while database.execute("SELECT 1 FROM archive_job").fetchall():
            time.sleep(0.2)
