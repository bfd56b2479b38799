"""Decoding of page images from stored originals."""

from contextlib import ExitStack

from archive.models import Page
lazy from classifier.reading.formats.registry import ScanFile, open_scan
lazy from classifier.reading.images import PageImage


class PageDecoder(ExitStack):
    """Decodes pages, keeping the last file open: reopening it for each of 5,000 pages is slow."""

    _scan_file: ScanFile | None = None
    _storage_name: str | None = None

    def decode_page(self, page: Page) -> PageImage:
        """Return the image of `page` as it is in the original, without its stored rotation."""
        storage_name = page.scan.original.name
        if self._scan_file is None or self._storage_name != storage_name:
            self.close()
            file = self.enter_context(page.scan.open())
            self._scan_file = self.enter_context(open_scan(file))
            self._storage_name = storage_name
        return self._scan_file.decode_page(page.number)

    def decode_upright_page(self, page: Page) -> PageImage:
        """Return the image of `page`, rotated to match its preview and word boxes."""
        return self.decode_page(page).rotate_clockwise(page.content.rotation)

    def close(self) -> None:
        """Close the open file. The decoder remains usable."""
        self._scan_file = None
        super().close()

    __del__ = close
