"""Starts and kills Pigeonhole as a service manager would, in embedded or in server mode."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import yaml

from benchmarks.harness import servers
from benchmarks.harness.installation import PROJECT_ROOT, Installation

STOCK_WORKER_ARGUMENTS = ("worker", "--concurrency=1")


@dataclass
class Deployment:
    """The processes of an installation. Only server mode has `postgres` and `redis`."""

    installation: Installation
    commands: list[list[str]]
    port: int
    postgres: servers.Postgres | None = None
    redis: servers.Daemon | None = None
    processes: list[subprocess.Popen[str]] = field(default_factory=list)

    def start_processes(self) -> None:
        """Start one process per command and a stock worker, without waiting for them."""
        self.processes = [
            self.installation.start_command(*command, capture_output=False)
            for command in self.commands
        ]
        self.processes.append(self.installation.start_celery(*STOCK_WORKER_ARGUMENTS))

    def restart_stock_worker(self) -> None:
        """Send SIGKILL to the stock worker's main process, and start another."""
        process = self.processes.pop()
        process.kill()
        process.wait()
        self.processes.append(self.installation.start_celery(*STOCK_WORKER_ARGUMENTS))

    def kill_processes(self) -> None:
        """Send SIGKILL to each top-level process and wait for it to exit."""
        for process in self.processes:
            process.kill()
            process.wait()

    def find_child_processes(self, command_substring: str) -> list[psutil.Process]:
        """Return the descendants of `processes` whose command line contains the substring."""
        matches = []
        for process in self.processes:
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if command_substring in " ".join(child.cmdline()):
                        matches.append(child)
        return matches


def _read_compose_commands() -> list[list[str]]:
    """Return the arguments of each Pigeonhole service that Docker Compose starts by default."""
    services = yaml.safe_load((PROJECT_ROOT / "docker-compose.yml").read_text())["services"]
    return [
        service["command"].split()
        for service in services.values()
        if "build" in service and "profiles" not in service
    ]


@contextmanager
def run_deployment(
    data_directory: Path, settings: dict[str, str], *, server: bool
) -> Iterator[Deployment]:
    """Run Pigeonhole on a free local port for the duration of the block.

    With `server`, run the Compose file's commands on a temporary PostgreSQL and Redis. Otherwise
    run `start` on SQLite. A stock Celery worker takes part in both.
    """
    with ExitStack() as stack:
        port = servers.find_free_port()
        commands = _read_compose_commands() if server else [["start"]]
        commands[0] += ["--host", "127.0.0.1", "--port", str(port)]
        deployment = Deployment(Installation(data_directory, dict(settings)), commands, port)
        if server:
            deployment.postgres = stack.enter_context(servers.run_postgres())
            deployment.redis = stack.enter_context(servers.create_redis_daemon())
            urls = servers.get_server_environment(deployment.postgres, deployment.redis)
            deployment.installation.settings |= urls
        stack.callback(deployment.kill_processes)
        deployment.start_processes()
        yield deployment
