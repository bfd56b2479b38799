"""Keeps child processes running while they are needed, and runs Celery Beat."""

import logging
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Self

from django import db

from archive.celery import app
from archive.errors import InvalidRequestError
from archive.jobs import routing
from archive.jobs.publishing import BROKER_ERRORS
from archive.storage import disk_space
from archive.workers.beat import PigeonholeScheduler
from archive.workers.processes import ChildProcess

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
STARTUP_PERIOD_SECONDS = 30
MAX_STARTUP_FAILURES = 5
RESERVATION_INTERVAL_SECONDS = 3
LOG_INTERVAL_SECONDS = 60
TRANSIENT_ERRORS: tuple[type[Exception], ...] = (db.Error, *BROKER_ERRORS)


class Supervisor:
    """A context manager that restarts failed child processes and stops them all on exit.

    It monitors from a thread, which also runs Celery Beat once there is a child, and renews the
    reservation of `reserved_queues`.
    """

    def __init__(self, reserved_queues: Iterable[str] = ()) -> None:
        self._reserved_queues = list(reserved_queues)
        self._children: list[ChildProcess] = []
        self._startup_failure_counts: Counter[ChildProcess] = Counter()
        self._stop_event = threading.Event()
        self._error_message = "The supervisor stopped."
        self._thread = threading.Thread(target=self._monitor_processes, daemon=True)

    def __enter__(self) -> Self:
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, signal.default_int_handler)
        self._thread.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._stop_event.set()
        self._thread.join()
        for child in self._children:
            with _suppress_transient_errors():
                child.stop()

    def start_processes(self, children: Iterable[ChildProcess]) -> None:
        """Add `children` to the monitored processes, and start those that are needed."""
        for child in children:
            with _suppress_transient_errors():
                self._check_process(child)
            self._children.append(child)

    def wait_for_failure(self, timeout: float | None = None) -> None:
        """Block for `timeout` seconds, by default indefinitely.

        Raise `InvalidRequestError` as soon as a child cannot be kept running.
        """
        self._thread.join(timeout)
        if not self._thread.is_alive():
            raise InvalidRequestError(self._error_message)

    def _monitor_processes(self) -> None:
        """Check the children and run what is due every `TICK_SECONDS`, until stopped."""
        scheduler = PigeonholeScheduler(app)
        next_beat_time = next_reservation_time = 0.0
        while not self._stop_event.wait(TICK_SECONDS):
            try:
                for child in list(self._children):
                    with _suppress_transient_errors():
                        self._check_process(child)
            except InvalidRequestError as error:
                self._error_message = str(error)
                break
            now = time.monotonic()
            if now >= next_reservation_time:
                next_reservation_time = now + RESERVATION_INTERVAL_SECONDS
                with _suppress_transient_errors():
                    routing.reserve_queues(self._reserved_queues)
            if self._children and now >= next_beat_time:
                with _suppress_transient_errors():
                    next_beat_time = now + scheduler.tick()
        db.connection.close()

    def _check_process(self, child: ChildProcess) -> None:
        """Start or stop `child` as it is needed, and restart it unless it is in a crash loop."""
        if child.is_started and not child.is_healthy():
            self._record_exit(child)
            child.stop()
        if not child.is_needed():
            child.stop()
        elif not child.is_started:
            child.start()

    def _record_exit(self, child: ChildProcess) -> None:
        """Raise `InvalidRequestError` if `child` keeps failing at start-up."""
        if _has_failed_at_startup(child):
            self._startup_failure_counts[child] += 1
        else:
            self._startup_failure_counts[child] = 0
        if self._startup_failure_counts[child] >= MAX_STARTUP_FAILURES:
            heading = f"The {child.name} process keeps stopping. {child.log_path} ends:"
            last_lines = child.log_path.read_text(errors="replace").splitlines()[-3:]
            raise InvalidRequestError("\n".join([heading, *last_lines]))


def _has_failed_at_startup(child: ChildProcess) -> bool:
    """Return whether the exit of `child` points to a configuration error, not to a full disk."""
    return (
        time.monotonic() - child.start_time < STARTUP_PERIOD_SECONDS
        and child.process.returncode not in (None, 0, -signal.SIGKILL)
        and disk_space.get_free_bytes() > disk_space.RESERVED_BYTES
    )


@contextmanager
def _suppress_transient_errors() -> Iterator[None]:
    """Log a database or broker error and close the connection, so the next tick reconnects."""
    try:
        yield
    except TRANSIENT_ERRORS as error:
        _log_outage(str(error), time.monotonic() // LOG_INTERVAL_SECONDS)
        db.connection.close()


@lru_cache(maxsize=16)
def _log_outage(message: str, period: float) -> None:
    """Log `message`. The cache suppresses its repetitions within the same `period`."""
    logger.warning("Work must wait: %s", message)
