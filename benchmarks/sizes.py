"""Time and memory for the largest inputs that archives have, and for exports of two sizes."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from pikepdf import Pdf
from PIL import Image
from playwright.sync_api import Page

from archive.exports.registry import FORMATS
from benchmarks.harness import rvl_cdip
from benchmarks.harness.client import Client, wait_until
from benchmarks.harness.installation import Installation, open_signed_in_page
from benchmarks.harness.metrics import Figure
from benchmarks.harness.resource_usage import measure_resource_usage
from benchmarks.harness.servers import find_free_port

UPLOAD_FILE_COUNT = 5000
PDF_PAGE_COUNT = 5000
A0_SIZE_AT_600_DPI = (19_866, 28_087)
CHUNK_SIZE = 2**25


def run_benchmark(dataset_directory: Path) -> Iterator[Figure]:
    """Yield the duration and peak memory of each extreme input and of each export format."""
    scan_paths = rvl_cdip.list_check_scans(dataset_directory)
    stages = (_measure_uploads, _measure_large_image, _measure_long_pdf, _measure_zip_bomb)
    for run_stage in stages:
        with TemporaryDirectory() as temporary_directory:
            yield from run_stage(Path(temporary_directory), scan_paths)
    with TemporaryDirectory() as temporary_directory:
        yield from _measure_exports(Path(temporary_directory), dataset_directory)


def _measure_uploads(work_directory: Path, scan_paths: list[Path]) -> Iterator[Figure]:
    """Upload many small files and one of 2 GB in Chromium, without workers, and verify them."""
    sources = {
        f"{UPLOAD_FILE_COUNT:,} files": _write_small_files(work_directory / "many", scan_paths),
        "a file of 2 GB": _write_large_file(work_directory / "large", scan_paths[0]),
    }
    installation = Installation(work_directory / "data")
    with installation.run_server(0, "--no-workers") as server, open_signed_in_page(server) as page:
        page.set_default_timeout(1_200_000)
        page.get_by_label("Name").fill("Town")
        page.get_by_role("button", name="Make the collection").click()
        for name, source_directory in sources.items():
            with measure_resource_usage(server.process.pid) as usage:
                _upload_with_interruptions(page, source_directory)
            yield from usage.to_figures(f"uploading {name}")
    source_hashes = {
        _compute_sha256(path) for directory in sources.values() for path in directory.iterdir()
    }
    stored_paths = installation.data_directory.glob("files/*/originals/*/*")
    stored_hashes = {_compute_sha256(path) for path in stored_paths}
    yield Figure("files lost or changed", len(source_hashes ^ stored_hashes), at_most=0)


def _write_small_files(output_directory: Path, scan_paths: list[Path]) -> Path:
    """Write `UPLOAD_FILE_COUNT` scans, each made unique by a suffix, and return the directory."""
    output_directory.mkdir()
    for index in range(UPLOAD_FILE_COUNT):
        content = scan_paths[index % len(scan_paths)].read_bytes()
        (output_directory / f"{index}.tif").write_bytes(content + str(index).encode())
    return output_directory


def _write_large_file(output_directory: Path, scan_path: Path) -> Path:
    """Write one scan padded with 2 GiB of random bytes, and return the directory."""
    output_directory.mkdir()
    with (output_directory / "one.tif").open("wb") as file:
        file.write(scan_path.read_bytes())
        file.writelines(os.urandom(CHUNK_SIZE) for _ in range(2**31 // CHUNK_SIZE))
    return output_directory


def _upload_with_interruptions(page: Page, source_directory: Path) -> None:
    """Upload a directory, with a network outage of two seconds and then a page reload."""

    def start_upload() -> None:
        page.locator("input[name=folder]").set_input_files(source_directory)
        page.get_by_role("button", name="Upload", exact=True).click()
        page.wait_for_timeout(2000)

    start_upload()
    page.context.set_offline(True)
    page.wait_for_timeout(2000)
    page.context.set_offline(False)
    page.wait_for_timeout(2000)
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.get_by_text("stopped after").wait_for()
    start_upload()
    page.get_by_text(" uploaded").wait_for()
    page.reload()


def _compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _measure_large_image(work_directory: Path, scan_paths: list[Path]) -> list[Figure]:
    """Import an RGB TIFF file of size A0 at 600 dpi."""
    image_path = work_directory / "plan.tif"
    image = Image.new("RGB", A0_SIZE_AT_600_DPI, "white")
    image.paste(Image.open(scan_paths[0]).convert("L").resize((6000, 8000)), (2000, 2000))
    image.save(image_path, dpi=(600, 600), compression="tiff_lzw")
    del image
    installation = Installation(work_directory / "data")
    with measure_resource_usage() as usage:
        installation.run_command("import_scans", image_path, "--collection=Town")
    return usage.to_figures("reading an A0 plan in colour")


def _measure_long_pdf(work_directory: Path, scan_paths: list[Path]) -> list[Figure]:
    """Upload a PDF of `PDF_PAGE_COUNT` pages, and wait until 20 of them are processed."""
    single_page_path = work_directory / "one.pdf"
    pdf_path = work_directory / "volume.pdf"
    Image.open(scan_paths[0]).save(single_page_path, resolution=100)
    with Pdf.open(single_page_path) as pdf:
        pdf.pages.extend([pdf.pages[0]] * (PDF_PAGE_COUNT - 1))
        pdf.save(pdf_path)
    installation = Installation(work_directory / "data")
    port = find_free_port()
    with (
        installation.run_server(port) as server,
        measure_resource_usage(server.process.pid) as usage,
    ):
        client = Client(port).authenticate_new_user(installation)
        collection = client.post_json("collections/", name="Town")
        batches_path = f"collections/{collection['id']}/batches/"
        batch_path = f"{batches_path}{client.post_json(batches_path, name='box')['id']}/"
        files = {"file": (pdf_path.name, pdf_path.read_bytes())}
        client.send_request("POST", f"api/{batch_path}scans/", files=files)
        wait_until(lambda: client.get_json(batch_path)["progress"]["pages_done"] >= 20, "20 pages")
    return usage.to_figures(f"the first 20 pages of a PDF of {PDF_PAGE_COUNT:,}")


def _measure_zip_bomb(work_directory: Path, scan_paths: list[Path]) -> list[Figure]:
    """Import a ZIP file that holds 1 GiB of zeros, which the command must reject."""
    zip_path = work_directory / "a.zip"
    with ZipFile(zip_path, "w", ZIP_DEFLATED) as zip_file, zip_file.open("a.tif", "w") as member:
        member.writelines(bytes(CHUNK_SIZE) for _ in range(2**30 // CHUNK_SIZE))
    installation = Installation(work_directory / "data")
    with measure_resource_usage() as usage:
        installation.run_command("import_scans", zip_path, "--collection=T", expected_exit_code=1)
    return usage.to_figures("refusing a ZIP file that grows a thousandfold")


def _measure_exports(output_directory: Path, dataset_directory: Path) -> Iterator[Figure]:
    """Export one batch and the whole collection in each format."""
    installation = rvl_cdip.prepare_trained_installation(dataset_directory)
    for format_name, export_format in FORMATS.items():
        output_path = output_directory / f"{format_name}.{export_format.suffix}"
        options = [
            f"--collection={rvl_cdip.COLLECTION_NAME}",
            f"--format={format_name}",
            f"--output={output_path}",
            "--ead-id=town",
        ]
        for page_count, filter_options in ((640, ["--batch=check"]), (1920, [])):
            with measure_resource_usage() as usage:
                installation.run_command("export", *options, *filter_options)
            output_path.unlink()
            yield from usage.to_figures(f"{format_name} of {page_count:,} pages")
