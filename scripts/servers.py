"""PostgreSQL and Redis from the system's packages, run on loopback with their data in one folder."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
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


class Server(ABC):
    stop_signal = signal.SIGINT

    def __init__(self, folder: Path, port: int | None = None, password: str | None = None) -> None:
        self.folder, self.port = folder, port or free_port()
        self.password = password or secrets.token_hex(16)
        self.launch: dict[str, Any] = {"stdout": subprocess.DEVNULL}
        """Options for Popen."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once it answers."""
        self.process = self._launch()
        try:
            while not self._answers():
                if self.process.poll() is not None:
                    raise SitesiftError(f"{type(self).__name__} did not start on port {self.port}")
                time.sleep(0.05)
        except BaseException:
            self.stop()
            raise

    def stop(self, number: signal.Signals | None = None) -> None:
        self.process.send_signal(number or self.stop_signal)
        self.process.wait()

    @abstractmethod
    def _launch(self) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def _answers(self) -> bool: ...


class Postgres(Server):
    superuser = "sitesift"
    options: tuple[str, ...] = ("log_min_messages=panic",)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{self.superuser}:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self, name: str | None = None) -> str:
        """Returns its URL."""
        name = name or f"sitesift_{secrets.token_hex(6)}"
        self.administer(f"CREATE DATABASE {name}")
        return self.url(name)

    def administer(self, statement: str) -> None:
        with closing(psycopg2.connect(self.url())) as admin:
            admin.autocommit = True
            admin.cursor().execute(statement)

    def psql(self, *arguments: str, **variables: str) -> bytes:
        login = f"host=127.0.0.1 port={self.port} user={self.superuser} dbname=postgres"
        command = [str(_postgresql_programs() / "psql"), "-XAt", "--dbname", login, *arguments]
        return subprocess.check_output(command, env=os.environ | variables | {"PGPASSWORD": self.password})

    def _launch(self) -> subprocess.Popen[bytes]:
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            # Named by its descriptor, the folder can lie where the server's user could not go, as in /root.
            return self._launch_in(Path(f"/proc/self/fd/{handle}"), self.launch | {"pass_fds": [handle]})
        finally:
            os.close(handle)

    def _launch_in(self, folder: Path, launch: dict[str, Any]) -> subprocess.Popen[bytes]:
        launch |= {"cwd": "/"}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            launch |= {"user": "nobody", "group": pwd.getpwnam("nobody").pw_gid, "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        programs, data = _postgresql_programs(), folder / "data"
        if not data.exists():
            new, password = folder / "new", folder / "password"
            shutil.rmtree(new, ignore_errors=True)  # What an interrupted start left.
            password.write_text(self.password)
            shutil.chown(password, self.folder.stat().st_uid)
            create = (
                f"-D {new} -U {self.superuser} --pwfile={password} --auth=password -E UTF8 --no-locale -N"
            )
            subprocess.run([programs / "initdb", *create.split()], check=True, **launch)
            password.unlink()
            new.rename(data)
        serve = ["-D", str(data), "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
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
            ["redis-server", "-"], cwd=self.folder, stdin=subprocess.PIPE, **self.launch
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
