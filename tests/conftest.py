"""Fixtures for every test: an isolated environment, both databases, and the real command."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from scripts.servers import Postgres, Redis
from sitesift.db.engine import open_database
from sitesift.settings import PREFIX, Settings, load_settings

COMMAND = (sys.executable, "-m", "sitesift")
COMMAND_TIMEOUT = 300
# These say where this machine keeps its browser and weights, and how it can run them.
MACHINE_SETTINGS = {"SITESIFT_BROWSER", "SITESIFT_SANDBOX", "SITESIFT_OCR_DIR"}


@pytest.fixture(scope="session", autouse=True)
def _forget_user_settings(tmp_path_factory):
    """Covers fixtures of a wider scope than `home`."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(PREFIX) and name not in MACHINE_SETTINGS]:
            patch.delenv(name)
        patch.setenv("SITESIFT_HOME", str(tmp_path_factory.mktemp("session") / "home"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _hear_ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and the commands under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """SITESIFT_HOME, which does not exist yet."""
    path = tmp_path_factory.mktemp("sitesift") / "home"
    monkeypatch.setenv("SITESIFT_HOME", str(path))
    return path


class QuickPostgres(Postgres):
    options = (*Postgres.options, "fsync=off")


@pytest.fixture(scope="session")
def postgresql_server():
    with (
        tempfile.TemporaryDirectory(prefix="sitesift-postgresql-") as folder,
        QuickPostgres(Path(folder)) as server,
    ):
        yield server


@pytest.fixture(scope="session")
def new_postgresql_database(postgresql_server):
    """A function that returns the URL of an empty database, in a server that lasts for the session."""
    return postgresql_server.create_database


@pytest.fixture
def redis_server(tmp_path, monkeypatch):
    """Points the settings at an empty broker."""
    with Redis(tmp_path) as server:
        monkeypatch.setenv("SITESIFT_BROKER_URL", server.url())
        yield server


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    open_database(Settings(home=folder)).dispose()
    return folder


@pytest.fixture(scope="session")
def migrated_postgresql(postgresql_server):
    open_database(Settings(database_url=postgresql_server.create_database("migrated"))).dispose()
    return "migrated"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, home, monkeypatch):
    """Points the settings at an empty database of each kind in turn, and gives the kind.

    For `engine` it is a copy of a migrated one, which is quicker than to migrate.
    """
    with_schema = "engine" in request.fixturenames
    if request.param == "sqlite":
        if with_schema:
            shutil.copytree(request.getfixturevalue("migrated_sqlite"), home, dirs_exist_ok=True)
        yield request.param
        return
    server, name = request.getfixturevalue("postgresql_server"), f"test_{secrets.token_hex(6)}"
    template = request.getfixturevalue("migrated_postgresql") if with_schema else "template1"
    server.administer(f"CREATE DATABASE {name} TEMPLATE {template}")
    monkeypatch.setenv("SITESIFT_DATABASE_URL", server.url(name))
    yield request.param
    server.administer(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def engine(database):
    engine = open_database(load_settings())
    yield engine
    engine.dispose()


@pytest.fixture
def start_sitesift():
    """Starts the real command in a process group of its own, which is killed after the test."""
    started = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = pipes | {"encoding": "utf-8", "start_new_session": True} | options
        started.append(subprocess.Popen([*COMMAND, *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def sitesift(start_sitesift):
    """Runs the real command to its end. `input` is text or bytes; `stdout` and `stderr` come back as text."""

    def run(*arguments, input="", **options):
        process = start_sitesift(*arguments, encoding=None, **options)
        data = input.encode() if isinstance(input, str) else input
        stdout, stderr = (output.decode() for output in process.communicate(data, COMMAND_TIMEOUT))
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    return run
