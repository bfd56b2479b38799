"""Prints the progress of a training run on the terminal."""

import time
from collections.abc import Callable

from archive.durations import format_duration
from archive.errors import InvalidRequestError
from archive.models import ModelVersion
from archive.workers.waiting import CommandSupervisor, wait_for_jobs

PRINT_INTERVAL_SECONDS = 10
MIN_PRINTED_ESTIMATE_SECONDS = 60


class ProgressPrinter:
    """Prints each new stage at once, and its later steps every `PRINT_INTERVAL_SECONDS`."""

    def __init__(self, write_line: Callable[[str], object]) -> None:
        self._write_line = write_line
        self._last_step = ""
        self._last_print_time = 0.0

    def print_step(self, step: str, seconds_left: float | None) -> None:
        """Print `step` unless it is throttled. Its stage is the text before its first comma."""
        if not step or step == self._last_step:
            return
        now = time.monotonic()
        is_same_stage = step.partition(",")[0] == self._last_step.partition(",")[0]
        if is_same_stage and now - self._last_print_time < PRINT_INTERVAL_SECONDS:
            return
        self._last_step = step
        self._last_print_time = now
        if seconds_left:
            self._write_line(f"{step}: about {format_duration(seconds_left)} left")
        else:
            self._write_line(f"{step}…")


def wait_for_training(
    supervisor: CommandSupervisor, version: ModelVersion, write_line: Callable[[str], None]
) -> None:
    """Print progress until `version` is trained and the predictions are updated, and reload it.

    Raise `InvalidRequestError` if the training failed or was cancelled.
    """
    printer = ProgressPrinter(write_line)

    def print_progress() -> None:
        had_estimate = version.estimate is not None
        version.refresh_from_db(fields=["step", "seconds_left", "estimate"])
        estimate = version.estimate or 0
        if not had_estimate and estimate > MIN_PRINTED_ESTIMATE_SECONDS:
            write_line(f"This will take about {format_duration(estimate)} on this machine.")
        printer.print_step(version.step, version.seconds_left)

    wait_for_jobs(supervisor, version.jobs.all(), print_progress)
    wait_for_jobs(supervisor, version.collection.jobs.for_predictions())
    version.refresh_from_db()
    version.collection.refresh_from_db()
    if version.state != ModelVersion.State.DONE:
        raise InvalidRequestError(version.error_message or f"{version} was cancelled.")
