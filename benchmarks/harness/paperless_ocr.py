"""Runs OCRmyPDF on a directory with paperless-ngx's default settings and one process per core.

This script runs in its own virtual environment, because OCRmyPDF has its own version
requirements for Pillow and pikepdf.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import ocrmypdf
from PIL import Image

A4_WIDTH_INCHES = 21 / 2.54


def run_ocr(path: Path) -> str:
    """Convert the image at `path` to PDF/A and return its text.

    `skip_text` is omitted: it has no effect on images, and OCRmyPDF rejects it with Debian 12's
    Ghostscript.
    """
    with Image.open(path) as image, TemporaryDirectory() as output_directory:
        declared_dpi = round(image.info.get("dpi", (0,))[0])
        sidecar_path = Path(output_directory, "sidecar.txt")
        ocrmypdf.ocr(
            path,
            Path(output_directory, "archive.pdf"),
            sidecar=sidecar_path,
            language="eng",
            output_type="pdfa",
            clean=True,
            deskew=True,
            rotate_pages=True,
            rotate_pages_threshold=12,
            image_dpi=declared_dpi if declared_dpi > 96 else int(image.width / A4_WIDTH_INCHES),
            use_threads=True,
            jobs=1,
            progress_bar=False,
        )
        return sidecar_path.read_text()


if __name__ == "__main__":
    os.environ["OMP_THREAD_LIMIT"] = "1"
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run_ocr, sorted(Path(sys.argv[1]).iterdir())))
