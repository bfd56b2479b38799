"""The `evaluate` command, which runs the papers' experiments on a labeled dataset."""

from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from tqdm import tqdm

from archive.classification.options import clean_options
from archive.errors import InvalidRequestError
from archive.management.base import PigeonholeCommand
from archive.management.training_options import (
    add_training_arguments,
    get_training_options,
)
from archive.management.training_progress import ProgressPrinter
from classifier.context import TrainingContext
from classifier.documents import InputKind
from classifier.errors import TrainingError
from classifier.experiments.datasets import LabeledFile, find_labeled_files
from classifier.options import OCR_SETTINGS, Options
from classifier.recipes import DAUPHINEE_COMPONENTS, find_recipe
lazy from classifier.components.registry import create_component
lazy from classifier.experiments import tables
lazy from classifier.experiments.cache import read_documents
lazy from classifier.experiments.splits import LabeledDataset
lazy from classifier.training import embed_type_names

PAPER_COMPONENTS = {"dauphinee": DAUPHINEE_COMPONENTS, "hassanpour": ("squeezenet", "bow-10k")}


class Command(PigeonholeCommand):
    help = "Run the papers' experiments on a labelled data set, and print their tables."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="a folder per type, or RVL-CDIP's own layout")
        parser.add_argument("--paper", choices=PAPER_COMPONENTS, help="default: both")
        parser.add_argument("--recipe", metavar="NAME", help="components in place of the paper's")
        parser.add_argument("--ocr", choices=OCR_SETTINGS, default="standard")
        parser.add_argument(
            "--work", type=Path, metavar="DIR", help="keep readings and networks here, to resume"
        )
        add_training_arguments(parser)

    def handle(self, *, path: Path, paper: str | None, ocr: str, **options: Any) -> None:
        training_options = Options(**clean_options(get_training_options(options) or {}), ocr=ocr)
        files = find_labeled_files(path)
        components_by_paper = {
            paper_name: _select_components(options["recipe"] or "+".join(components), files)
            for paper_name, components in PAPER_COMPONENTS.items()
            if paper in (None, paper_name)
        }
        component_sets = components_by_paper.values()
        required_inputs = reduce(
            or_, (inputs for components in component_sets for inputs in components.values())
        )
        self.errors: list[str] = []
        with ExitStack() as stack:
            work_directory = options["work"] or Path(
                stack.enter_context(TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR))
            )
            dataset = self._read_dataset(files, required_inputs, ocr, work_directory / "readings")
            recipes = (find_recipe("+".join(components)) for components in component_sets)
            if any(recipe.uses_label_embeddings for recipe in recipes):
                dataset = replace(dataset, label_embeddings=embed_type_names(dataset.labels))
            context = self._create_context(training_options, work_directory / "networks")
            for paper_name, components in components_by_paper.items():
                try:
                    lines = tables.EXPERIMENTS[paper_name](dataset, list(components), context)
                    self.write_line("\n".join(lines) + "\n")
                except TrainingError as error:
                    self.errors.append(f"No table for {paper_name.title()}. {error}")
        self.fail_on_errors(self.errors)

    def _read_dataset(
        self, files: list[LabeledFile], required_inputs: InputKind, ocr: str, cache_directory: Path
    ) -> LabeledDataset:
        """Read `files` through the cache. An unreadable one is omitted and added to `errors`."""
        paths = [file.path for file in files]
        results = read_documents(paths, required_inputs, ocr, cache_directory)
        documents, labels, splits = [], [], []
        for file, result in zip(files, tqdm(results, "Reading", len(files)), strict=True):
            if isinstance(result, str):
                self.errors.append(result)
            else:
                documents.append(result)
                labels.append(file.label)
                splits.append(file.split)
        return LabeledDataset(documents, labels, splits)

    def _create_context(self, options: Options, checkpoint_directory: Path) -> TrainingContext:
        """Return a context that prints progress to standard error, without the error color."""
        printer = ProgressPrinter(lambda line: self.stderr.write(line, style_func=str))
        return TrainingContext(
            options,
            checkpoint_directory,
            on_progress=lambda progress: printer.print_step(progress.step, progress.seconds_left),
        )


def _select_components(recipe_name: str, files: list[LabeledFile]) -> dict[str, InputKind]:
    """Map the recipe's components to their required inputs, omitting those that `files` lack."""
    is_text_only = files[0].path.suffix.lower() == ".txt"
    available_inputs = InputKind.TEXT if is_text_only else InputKind.ALL
    components = {}
    for name in find_recipe(recipe_name).components:
        required_inputs = create_component(name).required_inputs
        if required_inputs in available_inputs:
            components[name] = required_inputs
    if not components:
        raise InvalidRequestError("These components need images, and the data set has text alone.")
    return components
