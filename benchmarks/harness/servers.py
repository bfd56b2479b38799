"""Temporary PostgreSQL, Redis and S3 servers on free local ports."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import boto3

# `.ci/run` installs MinIO into the virtual environment.
MINIO_PATH = shutil.which("minio", path=f"{sys.prefix}/minio/bin:{os.environ.get('PATH', '')}")
S3_CREDENTIALS = {"AWS_ACCESS_KEY_ID": "pigeonhole", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}


def find_free_port() -> int:
    """Return a loopback TCP port that is unused at this moment."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass
class Daemon:
    """A server process. Entering waits until `port` accepts connections, and exiting kills it."""

    command: Sequence[object]
    port: int
    environment: dict[str, str] = field(default_factory=dict)

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(
            list(map(str, self.command)),
            env={**os.environ, **self.environment},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.05)
        raise RuntimeError(
            f"{self.command[0]} exited with {self.process.returncode} "
            f"before it listened on port {self.port}."
        )

    def __exit__(self, *exception_info: object) -> None:
        self.process.kill()
        self.process.wait()

    def restart_process(self, downtime_seconds: float) -> None:
        """Kill the process, and start it again after `downtime_seconds`."""
        self.__exit__()
        time.sleep(downtime_seconds)
        self.__enter__()


@dataclass
class Postgres:
    """A PostgreSQL cluster. `directory` holds its data, its log and its Unix socket."""

    directory: Path
    port: int

    @property
    def url(self) -> str:
        """The superuser's connection URL."""
        return f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def run_program(self, program: str, *arguments: object) -> None:
        """Run `initdb` or `pg_ctl` on the cluster. They refuse root, so root runs as `postgres`."""
        executable = shutil.which(program) or max(
            Path("/usr/lib/postgresql").glob(f"*/bin/{program}")
        )
        subprocess.run(
            [executable, "-D", self.directory / "data", *map(str, arguments)],
            user="postgres" if os.geteuid() == 0 else None,
            cwd=self.directory,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def start_server(self) -> None:
        """Start the server and wait until it accepts connections."""
        server_options = f"-p {self.port} -k {self.directory}"
        self.run_program("pg_ctl", "-l", "log", "-o", server_options, "start")

    def abort_server(self) -> None:
        """Stop without a checkpoint, so that the next start performs crash recovery."""
        self.run_program("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def run_postgres() -> Iterator[Postgres]:
    """Run a new cluster in a temporary directory for the duration of the block."""
    with TemporaryDirectory() as directory:
        if os.geteuid() == 0:
            shutil.chown(directory, "postgres")
        server = Postgres(Path(directory), find_free_port())
        server.run_program("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale", "C")
        server.start_server()
        try:
            yield server
        finally:
            server.abort_server()


def create_redis_daemon() -> Daemon:
    """Return a Redis server without persistence, which starts when its context is entered."""
    port = find_free_port()
    return Daemon(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], port)


def get_server_environment(database: Postgres, broker: Daemon) -> dict[str, str]:
    """Return the environment variables that make Pigeonhole use these two servers."""
    return {"DATABASE_URL": database.url, "REDIS_URL": f"redis://127.0.0.1:{broker.port}"}


@contextmanager
def run_s3_server() -> Iterator[dict[str, str]]:
    """Run MinIO with one bucket, and yield the environment variables that select that bucket."""
    if not MINIO_PATH:
        raise SystemExit("This needs the program minio, from conda-forge's minio-server.")
    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    access_key, secret_key = S3_CREDENTIALS.values()
    environment = {
        "MINIO_ROOT_USER": access_key,
        "MINIO_ROOT_PASSWORD": secret_key,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [MINIO_PATH, "server", "--address", f"127.0.0.1:{port}"]
    with TemporaryDirectory() as directory, Daemon([*command, directory], port, environment):
        settings = {**S3_CREDENTIALS, "AWS_ENDPOINT_URL": url, "PIGEONHOLE_S3_BUCKET": "scans"}
        get_bucket(settings).create()
        yield settings


def get_bucket(settings: dict[str, str]) -> Any:
    """Return the boto3 resource of the bucket that the environment variables `settings` select."""
    return boto3.resource(
        "s3",
        endpoint_url=settings["AWS_ENDPOINT_URL"],
        aws_access_key_id=settings["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=settings["AWS_SECRET_ACCESS_KEY"],
    ).Bucket(settings["PIGEONHOLE_S3_BUCKET"])
