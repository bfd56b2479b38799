"""Finds the running workers, through Celery's remote control."""

from typing import NamedTuple

from archive.celery import app
from archive.jobs import embedded_broker
from archive.jobs.publishing import BROKER_ERRORS

DESCRIBE_COMMAND = "describe"
# A supervisor passes its workers some fields of their `WorkerDescription`, as a JSON object.
DESCRIPTION_VARIABLE = "PIGEONHOLE_WORKER_DESCRIPTION"
REPLY_TIMEOUT_SECONDS = 1
# The embedded broker knows how many workers listen, so only a stalled one uses this up.
EMBEDDED_REPLY_TIMEOUT_SECONDS = 5


class WorkerDescription(NamedTuple):
    """A worker's reply to the remote control command `DESCRIBE_COMMAND`."""

    node_name: str
    queues: list[str]
    process_count: int
    """How many tasks it can run at once."""
    standby_queues: list[str]
    """The queues for which its supervisor starts a worker when they have messages."""
    device: str
    """Where its host runs the models, or "" if it runs none."""
    device_warning: str

    @property
    def host(self) -> str:
        """The host part of `node_name`."""
        return self.node_name.rpartition("@")[2]


def list_workers() -> list[WorkerDescription]:
    """Return the workers that reply to a broadcast, or none if the broker is unreachable."""
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            options = {"timeout": REPLY_TIMEOUT_SECONDS}
            if isinstance(channel := broker.default_channel, embedded_broker.Channel):
                if not (bindings := channel.get_table(app.control.mailbox.exchange.name)):
                    return []
                options = {"timeout": EMBEDDED_REPLY_TIMEOUT_SECONDS, "limit": len(bindings)}
            replies = app.control.broadcast(
                DESCRIBE_COMMAND, reply=True, connection=broker, **options
            )
    except BROKER_ERRORS:
        return []
    return sorted(
        WorkerDescription(**fields)
        for reply in replies
        for fields in reply.values()
        # A worker of another release may not know the command.
        if "error" not in fields
    )


def get_served_queues(workers: list[WorkerDescription]) -> set[str]:
    """Return the queues that `workers` consume, or for which a worker is started on demand."""
    return {queue for worker in workers for queue in (*worker.queues, *worker.standby_queues)}
