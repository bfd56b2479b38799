"""Fault injection for `bench faults`, which puts this directory on the workers' `PYTHONPATH`.

In a page or stock worker, it registers an OCR engine that can hang, and makes the PNG decoder
crash on a file that has a text chunk named "crash".
"""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event

if "--concurrency=1" in sys.orig_argv or "pages,priority,periodic" in sys.orig_argv:
    from PIL import Image
    from PIL.PngImagePlugin import PngImageFile

    from classifier.reading.ocr.base import DEFAULT_OCR_ENGINE
    from classifier.reading.ocr.registry import OCR_ENGINES
    from classifier.reading.ocr.tesseract import TesseractEngine
    from classifier.reading.words import Word

    class HangingEngine(TesseractEngine):
        """Tesseract, except that one call blocks forever when the data directory has a `hang`."""

        def read_words(self, image: Image.Image, *, is_single_block: bool = False) -> list[Word]:
            # Only the worker that deletes the file hangs.
            with suppress(FileNotFoundError):
                Path(os.environ["PIGEONHOLE_DATA"], "hang").unlink()
                Event().wait()
            return super().read_words(image, is_single_block=is_single_block)

    class CrashingPngImageFile(PngImageFile):
        """A PNG decoder with a segmentation fault for marked files."""

        def load_prepare(self) -> None:
            """Read from an invalid address if the file has a "crash" chunk."""
            if "crash" in self.info:
                ctypes.string_at(1)
            super().load_prepare()

    OCR_ENGINES[DEFAULT_OCR_ENGINE] = HangingEngine
    Image.register_open("PNG", CrashingPngImageFile, Image.OPEN["PNG"][1])
