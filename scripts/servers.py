"""PostgreSQL and Redis from the system's packages, run on loopback with their data in one folder."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import psycopg2
import redis

from sitesift.errors import SitesiftError

INSTALL = "run `scripts/system.sh servers`"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


class Server:
    stop_signal = signal.SIGINT

    def __init__(self, folder: Path, port: int | None = None, password: str | None = None) -> None:
        self.folder, self.port = folder, port or free_port()
        self.password = password or secrets.token_hex(16)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once it answers."""
        self.process = self._launch()
        while not self._answers():
            if self.process.poll() is not None:
                raise SitesiftError(f"{type(self).__name__} did not start on port {self.port}")
            time.sleep(0.05)

    def stop(self, number: signal.Signals | None = None) -> None:
        self.process.send_signal(number or self.stop_signal)
        self.process.wait()

    def _launch(self) -> subprocess.Popen[bytes]:
        raise NotImplementedError

    def _answers(self) -> bool:
        raise NotImplementedError


class Postgres(Server):
    options: tuple[str, ...] = ("log_min_messages=panic",)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://sitesift:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self, name: str | None = None) -> str:
        """Returns its URL."""
        name = name or f"sitesift_{secrets.token_hex(6)}"
        with closing(psycopg2.connect(self.url())) as admin:
            admin.autocommit = True
            admin.cursor().execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _launch(self) -> subprocess.Popen[bytes]:
        launch: dict[str, Any] = {"cwd": self.folder, "stdout": subprocess.DEVNULL}
        password = self.folder / "password"
        password.write_text(self.password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            launch |= {"user": "nobody", "extra_groups": []}
            for path in (self.folder, password):
                shutil.chown(path, "nobody")
        programs = _postgresql_programs()
        if not (self.folder / "data").exists():
            create = "-D data -U sitesift --pwfile=password --auth=password -E UTF8 --no-locale --no-sync"
            subprocess.run([programs / "initdb", *create.split()], check=True, **launch)
        password.unlink()
        serve = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return subprocess.Popen([programs / "postgres", *serve, *(f"--{o}" for o in self.options)], **launch)

    def _answers(self) -> bool:
        with suppress(psycopg2.OperationalError), closing(psycopg2.connect(self.url())):
            return True
        return False


class Redis(Server):
    def url(self) -> str:
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def _launch(self) -> subprocess.Popen[bytes]:
        if not shutil.which("redis-server"):
            raise SitesiftError(f"Redis is not installed: {INSTALL}")
        process = subprocess.Popen(
            ["redis-server", "-"], cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
        )
        assert process.stdin
        with process.stdin as settings:
            settings.write(
                f'bind 127.0.0.1\nport {self.port}\nsave ""\nrequirepass {self.password}\n'.encode()
            )
        return process

    def _answers(self) -> bool:
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url(), retry=None) as client:
            return bool(client.ping())
        return False


def _postgresql_programs() -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: float(p.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if initdb is None:
        raise SitesiftError(f"PostgreSQL is not installed: {INSTALL}")
    return Path(initdb).resolve().parent
