"""The broker of an installation without Redis: a Kombu transport over one local directory.

Kombu's own transports for files and for SQLite are synchronous. With them, Celery's pool shares
one lock between its processes, and stalls for good when the holder is killed. The SQLite one also
has no broadcast, which `celery inspect` needs.

A message is the file `queues/QUEUE/TIME-UUID`. A binding is the file `bindings/EXCHANGE/QUEUE`,
which holds its routing key and exists for as long as a process has a lock on it.
"""

import fcntl
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import IO, Any
from urllib.parse import quote, unquote
from uuid import uuid4

from django.conf import settings
from kombu.transport import virtual
from kombu.utils import json

POLL_INTERVAL_SECONDS = 0.2
TEMPORARY_PREFIX = "."


class Channel(virtual.Channel):
    """Stores and takes messages. Each operation is atomic, so any process may be killed."""

    supports_fanout = True
    # The outbox publishes again whatever is lost.
    do_restore = False

    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)  # type: ignore[no-untyped-call]
        self._binding_files: dict[tuple[str, str], IO[str]] = {}

    def get_table(self, exchange: str) -> list[tuple[str, str, str]]:
        """Return the live bindings of `exchange`, and delete those of dead processes."""
        table = []
        directory = _get_path("bindings", exchange)
        for name in _list_names(directory):
            with suppress(FileNotFoundError), open(Path(directory, name)) as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    table.append((file.read(), "", unquote(name)))
                else:
                    _delete_binding(exchange, unquote(name))
        return table

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        """Acknowledge a message, and fetch the next one without waiting for the poll interval."""
        super().basic_ack(delivery_tag, multiple)  # type: ignore[no-untyped-call]
        self.connection.schedule_delivery()

    def close(self) -> None:
        """Close the channel, which ends its bindings."""
        super().close()  # type: ignore[no-untyped-call]
        for file in self._binding_files.values():
            file.close()

    def _queue_bind(self, exchange: str, routing_key: str, pattern: str, queue: str) -> None:
        # Tasks are addressed by the queue's name. Their queues must outlive every process.
        if not exchange.endswith("pidbox"):
            return
        path = Path(_get_path("bindings", exchange, queue))
        file = _create_temporary_file(path.parent)
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(routing_key or "")
        file.flush()
        os.replace(file.name, path)
        self._binding_files[exchange, queue] = file

    def _delete(self, queue: str, exchange: str, *arguments: Any, **options: Any) -> None:
        if file := self._binding_files.pop((exchange, queue), None):
            _delete_binding(exchange, queue)
            file.close()

    def _put(self, queue: str, message: Any, **options: Any) -> None:
        directory = Path(_get_path("queues", queue))
        with _create_temporary_file(directory) as file:
            try:
                file.write(json.dumps(message))
                file.flush()
                os.replace(file.name, directory / f"{time.time_ns():020}-{uuid4()}")
            finally:
                Path(file.name).unlink(missing_ok=True)

    def _put_fanout(self, exchange: str, message: Any, routing_key: str, **options: Any) -> None:
        for _, _, queue in self.get_table(exchange):
            self._put(queue, message)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        directory = _get_path("queues", queue)
        for name in sorted(_list_names(directory)):
            path = Path(directory, name)
            # Only one consumer succeeds in deleting it. A power failure may leave it incomplete.
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()
                return json.loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(_list_names(_get_path("queues", queue)))

    def _purge(self, queue: str) -> int:
        message_count = self._size(queue)
        shutil.rmtree(_get_path("queues", queue), ignore_errors=True)
        return message_count


class Transport(virtual.Transport):
    """Polls the directory from a timer of the worker's event loop."""

    Channel = Channel
    driver_type = driver_name = "directory"
    implements = virtual.Transport.implements.extend(
        asynchronous=True, exchange_type=frozenset(["direct", "topic", "fanout"])
    )
    connection_errors = (OSError,)
    # For a client that waits for replies, without an event loop.
    polling_interval = 0.02
    cycle: Any
    _event_loop: Any = None

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        """Deliver messages every `POLL_INTERVAL_SECONDS`."""
        self._event_loop = loop
        loop.call_repeatedly(POLL_INTERVAL_SECONDS, self._deliver_messages)

    def schedule_delivery(self) -> None:
        """Deliver messages in the event loop's next iteration."""
        if self._event_loop:
            self._event_loop.call_soon(self._deliver_messages)

    def _deliver_messages(self) -> None:
        """Deliver until the queues are empty, or the worker's prefetch limit is reached."""
        with suppress(Empty):
            while True:
                self.cycle.get(self._deliver)


def _get_path(*names: str) -> str:
    # `Path` objects would cost an idle worker more than the system calls do.
    return "/".join([str(settings.EMBEDDED_BROKER_DIR), *(quote(name, "@") for name in names)])


def _delete_binding(exchange: str, queue: str) -> None:
    """Delete a binding, and the messages that nobody will take from its queue."""
    Path(_get_path("bindings", exchange, queue)).unlink(missing_ok=True)
    shutil.rmtree(_get_path("queues", queue), ignore_errors=True)


def _list_names(directory: str) -> list[str]:
    try:
        return [name for name in os.listdir(directory) if not name.startswith(TEMPORARY_PREFIX)]
    except FileNotFoundError:
        return []


def _create_temporary_file(directory: Path) -> IO[str]:
    directory.mkdir(parents=True, exist_ok=True)
    return (directory / f"{TEMPORARY_PREFIX}{uuid4()}").open("w")
