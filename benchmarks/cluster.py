"""A throwaway cluster on this machine: real PostgreSQL, Redis and commands."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Row, text

from scripts.servers import Postgres, Redis
from sitesift.db.engine import engine_for
from sitesift.db.transactions import transact
from sitesift.settings import Settings

Rows = Sequence[Row[*tuple[Any, ...]]]


class Cluster:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.folder = self._new_folder()
        self.postgres = stack.enter_context(Postgres(self._new_folder()))
        self.redis = stack.enter_context(Redis(self.folder))
        self.addresses = {"database_url": self.postgres.create_database(), "broker_url": self.redis.url()}
        self._variables = self.addresses | {"allow_address": "127.0.0.1", "log_format": "json"}
        self.settings = Settings.model_validate(self._variables)
        self.engine = engine_for(self.settings)
        stack.callback(self.engine.dispose)

    def start(self, name: str, *arguments: object, own_host: bool = False) -> subprocess.Popen[bytes]:
        """Runs a command with a home of its own, writing NAME.out and NAME.log.

        Under its `own_host` name, the others can learn of its death only from the database.
        """
        command = [sys.executable, "-m", "sitesift", *map(str, arguments)]
        if own_host:
            as_root = ["--map-root-user"] if os.geteuid() else []
            command = ["unshare", "--uts", *as_root, "sh", "-c", 'hostname "$0" && exec "$@"', name, *command]
        variables = self._variables | {"home": str(self.folder / name)}
        environment = os.environ | {f"SITESIFT_{key.upper()}": value for key, value in variables.items()}
        with (self.folder / f"{name}.out").open("w") as out, (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                command, stdout=out, stderr=log, env=environment, start_new_session=True
            )
        self._stack.callback(kill, process)
        return process

    def sql(self, query: str, **parameters: object) -> Rows:
        return transact(self.engine, lambda connection: connection.execute(text(query), parameters).all())

    def _new_folder(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="sitesift-")))


@contextmanager
def new_cluster() -> Iterator[Cluster]:
    with ExitStack() as stack:
        yield Cluster(stack)


def kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
