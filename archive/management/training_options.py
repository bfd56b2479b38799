"""The training options as command-line flags, for `train` and `evaluate`."""

from typing import Any

from django.core.management.base import CommandParser

from archive.classification.options import TrainingOptionsForm


def add_training_arguments(parser: CommandParser) -> None:
    """Add one flag for each field of `TrainingOptionsForm`. An omitted flag has the value None."""
    group = parser.add_argument_group("options for the papers' networks")
    for name, field in TrainingOptionsForm.base_fields.items():
        flag = "--" + name.replace("_", "-")
        if field.widget.input_type == "checkbox":
            group.add_argument(flag, action="store_true", default=None, help=str(field.label))
        else:
            group.add_argument(flag, metavar="N", help=str(field.label))


def get_training_options(options: dict[str, Any]) -> dict[str, Any] | None:
    """Return the unvalidated training options in `options`, or None if no flag was set."""
    training_options = {name: options[name] for name in TrainingOptionsForm.base_fields}
    if all(value is None for value in training_options.values()):
        return None
    return training_options
