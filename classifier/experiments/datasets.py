"""Finds a dataset's files, their labels and its predefined split."""

from dataclasses import dataclass
from pathlib import Path

from classifier.errors import TrainingError

SPLIT_BY_DIRECTORY_NAME = {
    "learn": "train",
    "train": "train",
    "val": "validation",
    "validation": "validation",
    "check": "test",
    "test": "test",
}
SUFFIXES = {".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png", ".webp", ".heic", ".pdf", ".txt"}


@dataclass(frozen=True)
class LabeledFile:
    """One file of a dataset."""

    path: Path
    label: str
    split: str = "train"
    """`train`, `validation` or `test`."""


def find_labeled_files(root: Path) -> list[LabeledFile]:
    """List the dataset at `root`. Text files count only if there are no scans.

    The layout is a directory per type, such directories under `train` and `test`, or RVL-CDIP's.
    """
    if not root.is_dir():
        raise TrainingError(f"{root} is not a folder.")
    directories = _list_subdirectories(root)
    if (root / "labels" / "train.txt").exists():
        files = _read_rvl_cdip_listings(root)
    elif all(directory.name.lower() in SPLIT_BY_DIRECTORY_NAME for directory in directories):
        files = []
        for directory in directories:
            split = SPLIT_BY_DIRECTORY_NAME[directory.name.lower()]
            files += _scan_type_directories(directory, split)
    else:
        files = _scan_type_directories(root, "train")
    if len({file.label for file in files}) < 2:
        raise TrainingError(f"{root} needs a folder of scans for each of two or more types.")
    scans = [file for file in files if file.path.suffix.lower() != ".txt"]
    return scans or files


def _list_subdirectories(root: Path) -> list[Path]:
    return sorted(
        path for path in root.iterdir() if path.is_dir() and not path.name.startswith((".", "_"))
    )


def _scan_type_directories(root: Path, split: str) -> list[LabeledFile]:
    return [
        LabeledFile(path, directory.name, split)
        for directory in _list_subdirectories(root)
        for path in sorted(directory.rglob("*"))
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
    ]


def _read_rvl_cdip_listings(root: Path) -> list[LabeledFile]:
    """Parse `labels/{train,val,test}.txt`, whose lines are `<path> <label>`."""
    files = []
    for name in ("train", "val", "test"):
        listing = root / "labels" / f"{name}.txt"
        if not listing.exists():
            continue
        split = SPLIT_BY_DIRECTORY_NAME[name]
        for line in listing.read_text().splitlines():
            if line.strip():
                path, _, label = line.strip().rpartition(" ")
                files.append(LabeledFile(root / "images" / path, label, split))
    return files
