"""The child processes of a supervisor: the web server and the Celery workers."""

import json
import math
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil
from django.conf import settings

from archive.jobs import discovery, outbox, publishing, routing
from archive.models import Job
from archive.workers.pools import Pool

MAX_LOG_BYTES = 10 * 2**20
WEB_PROCESS_COUNT = 2
WEB_THREAD_COUNT = 8
SHARED_MEMORY_DIRECTORY = Path("/dev/shm")  # noqa: S108
# The supervisor holds the write end of its standard input, so no child outlives the supervisor,
# even after a SIGKILL. It is no thread of the child, because forking with threads is unsafe.
WATCHDOG_COMMAND = ("/bin/sh", "-c", "read line; kill -s KILL 0")
# A worker's processes exit once it has received no task for one to two times this long.
KEEPALIVE_SECONDS = 60


class ChildProcess:
    """A restartable Python module, run beside a watchdog in a process group of its own.

    `arguments` holds the module's name and its arguments. Output is appended to `log_path`.
    """

    def __init__(
        self,
        name: str,
        arguments: Sequence[str],
        environment: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.name = name
        self.log_path: Path = settings.DATA_DIR / "logs" / f"{name}.log"
        self.is_started = False
        self._arguments = arguments
        self._environment = dict(environment or {})
        self._pass_fds = pass_fds

    def start(self) -> None:
        """Rotate the log if it exceeds `MAX_LOG_BYTES`, and spawn the process."""
        if self.log_path.exists() and self.log_path.stat().st_size > MAX_LOG_BYTES:
            self.log_path.replace(self.log_path.with_suffix(".old"))
        with self.log_path.open("ab") as log_file:
            self._watchdog = subprocess.Popen(
                WATCHDOG_COMMAND, stdin=subprocess.PIPE, process_group=0
            )
            self.process = subprocess.Popen(
                [sys.executable, "-m", *self._arguments],
                # The user's working directory might shadow the modules `archive` or `celery`.
                cwd=Path(__file__).parents[2],
                env={
                    **os.environ,
                    "PIGEONHOLE_DATA": str(settings.DATA_DIR),
                    "TMPDIR": str(settings.FILE_UPLOAD_TEMP_DIR),
                    **self._environment,
                },
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                pass_fds=self._pass_fds,
                process_group=self._watchdog.pid,
            )
        self.is_started = True
        self.start_time = time.monotonic()

    def is_healthy(self) -> bool:
        """Return whether the process and its watchdog are running."""
        return self.process.poll() is None and self._watchdog.poll() is None

    def is_needed(self) -> bool:
        """Return whether the process should be running now."""
        return True

    def stop(self) -> None:
        """Kill the process group at once, which is safe because all work is transactional."""
        if self.is_started:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._watchdog.pid, signal.SIGKILL)
            self.process.wait()
            self._watchdog.communicate()
            self.is_started = False


class WebServer(ChildProcess):
    """Gunicorn, serving on the inherited socket `listener`."""

    def __init__(self, listener: socket.socket) -> None:
        arguments = [
            "gunicorn",
            *("--bind", f"fd://{listener.fileno()}"),
            "--no-control-socket",
            *("--workers", str(WEB_PROCESS_COUNT)),
            *("--threads", str(WEB_THREAD_COUNT)),
        ]
        if SHARED_MEMORY_DIRECTORY.is_dir():
            # Gunicorn's heartbeat is a file, which must not be on a disk that may fill up.
            arguments += ["--worker-tmp-dir", str(SHARED_MEMORY_DIRECTORY)]
        super().__init__("web", [*arguments, "archive.wsgi"], pass_fds=[listener.fileno()])


class CeleryWorker(ChildProcess):
    """The Celery worker of `pool`, whose processes exist only while it has tasks.

    With `first`, it also consumes the reserved queues. `description` holds fields of its
    `WorkerDescription`.
    """

    def __init__(
        self, pool: Pool, *, first: bool = False, description: Mapping[str, Any] | None = None
    ) -> None:
        name = pool.queues[0].value
        self.node_name = f"{name}-{uuid4().hex[:8]}@{socket.gethostname()}"
        self._first = first
        arguments = [
            *("celery", "--quiet", "-A", "archive", "worker"),
            *("-Q", ",".join(self._list_queue_names(pool.queues))),
            f"--hostname={self.node_name}",
            f"--autoscale={pool.process_count},0",
            *("--without-gossip", "--without-mingle"),
            *pool.options,
        ]
        environment = {
            **pool.environment,
            "AUTOSCALE_KEEPALIVE": str(KEEPALIVE_SECONDS),
            discovery.DESCRIPTION_VARIABLE: json.dumps(description or {}),
        }
        super().__init__(name, arguments, environment)

    def stop(self) -> None:
        """Kill the worker, and release its jobs without waiting for their leases to expire."""
        if self.is_started:
            super().stop()
            outbox.restart_jobs(Job.objects.filter(task_id__isnull=False, node_name=self.node_name))

    def _list_queue_names(self, queues: Iterable[str]) -> list[str]:
        reserved_names = map(routing.get_reserved_name, queues) if self._first else ()
        return [*queues, *reserved_names]


class StandbyWorker(CeleryWorker):
    """A worker that runs only while its queues have work, since each takes 80 MB when idle."""

    def __init__(self, pool: Pool, *, first: bool = False) -> None:
        super().__init__(pool, first=first)
        self._trigger_names = self._list_queue_names(pool.trigger_queues)
        self._last_active_time = -math.inf

    def is_needed(self) -> bool:
        """Return whether it had a message or a task process within `KEEPALIVE_SECONDS`."""
        if self._has_task_process() or publishing.count_messages(self._trigger_names):
            self._last_active_time = time.monotonic()
        return time.monotonic() - self._last_active_time < KEEPALIVE_SECONDS

    def _has_task_process(self) -> bool:
        is_running = self.is_started and self.is_healthy()
        return is_running and bool(psutil.Process(self.process.pid).children())
