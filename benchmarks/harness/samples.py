"""The real pages on which throughput is measured."""

import shutil
from pathlib import Path

DATASET_NAMES = ("rvl-cdip", "tobacco800")


def copy_check_pages(dataset_directory: Path, output_directory: Path, stride: int = 1) -> Path:
    """Copy every `stride`-th page of both `check` splits to `output_directory`, and return it.

    Each copy is named `PARENT=NAME`. `PARENT` is the type in RVL-CDIP, and "check" in Tobacco800.
    """
    output_directory.mkdir(parents=True)
    for dataset_name in DATASET_NAMES:
        split_directory = dataset_directory / dataset_name / "check"
        paths = sorted(path for path in split_directory.rglob("*") if path.is_file())
        for path in paths[::stride]:
            shutil.copyfile(path, output_directory / f"{path.parent.name}={path.name}")
    return output_directory


def count_files(directory: Path) -> int:
    """Return the number of entries directly in `directory`."""
    return len(list(directory.iterdir()))
