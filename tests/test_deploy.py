"""docker-compose.yml is valid and safe, and its commands make a working cluster without Docker."""

import json
import os
import shlex
import signal
import subprocess
import sys
import warnings
from contextlib import closing, suppress

import psutil
import psycopg2
import pytest

from scripts.compose_file import ROOT
from scripts.servers import free_port
from sitesift.demo.server import serve_sites

COMPOSE = ROOT / ".venv/bin/docker-compose"
PORTS = ("POSTGRES_PORT", "REDIS_PORT", "CONSOLE_PORT", "FLOWER_PORT")


def write_passwords(file):
    subprocess.run([ROOT / "scripts/passwords.sh", file], check=True)
    return dict(line.split("=") for line in file.read_text().split())


def compose_config(variables):
    if not COMPOSE.exists():
        warnings.warn("docker-compose.yml was NOT validated: run `scripts/system.sh compose`", stacklevel=1)
        pytest.skip("no docker-compose")
    command = [COMPOSE, "--env-file", variables, "--profile=gpu", "config", "--format=json"]
    bare = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return subprocess.run(command, cwd=ROOT, env=bare, capture_output=True, text=True)


def test_passwords_are_random_private_and_kept(tmp_path):
    file = tmp_path / "env"
    file.write_text("CONSOLE_PORT=8001")
    first = write_passwords(file)
    assert first == write_passwords(file)
    assert first.pop("CONSOLE_PORT") == "8001"
    assert len({*first.values(), *write_passwords(tmp_path / "other").values()}) == 8
    assert file.stat().st_mode & 0o777 == 0o600


def test_there_is_no_default_password(tmp_path):
    passwords = write_passwords(tmp_path / "env")
    for missing in passwords:
        (tmp_path / "env").write_text("".join(f"{name}=x\n" for name in passwords if name != missing))
        result = compose_config(tmp_path / "env")
        assert result.returncode != 0
        assert f"{missing} is missing a value: run scripts/passwords.sh" in result.stderr


def test_every_service_is_confined(tmp_path):
    passwords = write_passwords(tmp_path / "env")
    result = compose_config(tmp_path / "env")
    assert (result.returncode, result.stderr) == (0, "")
    services = json.loads(result.stdout)["services"]
    stages = {part.split()[2]: part for part in (ROOT / "Dockerfile").read_text().split("FROM ")[1:]}
    assert len(services) == 8
    for name, service in services.items():
        assert name == "migrate" or (
            service["healthcheck"]["test"] and service["restart"] == "unless-stopped"
        )
        assert (service["init"], service["cap_drop"]) == (True, ["ALL"])
        assert (
            service.get("user") in ("postgres", "redis") or "USER 10001" in stages[service["build"]["target"]]
        )
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert name == "postgres" or passwords["POSTGRES_PASSWORD"] not in str(service)
        del service["environment"]
        assert not any(password in str(service) for password in passwords.values())


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    for name in PORTS:
        monkeypatch.setenv(name, str(free_port()))
    environment = os.environ | {"SITESIFT_ALLOW_ADDRESS": "127.0.0.1", "SITESIFT_ANALYSERS": "1"}
    command = [sys.executable, "-m", "scripts.cluster", tmp_path / "a cluster"]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=ROOT, env=environment, **options) as process:
        yield process
        process.terminate()


def test_the_stack_scans_and_stops(cluster, sitesift, tmp_path, monkeypatch):
    said = ""
    while "their password" not in said:
        said += (line := cluster.stderr.readline())
        assert line, said
    for line in (tmp_path / "a cluster/env").read_text().splitlines():
        monkeypatch.setenv(*shlex.split(line)[1].split("=", 1))

    with serve_sites() as sites:
        pages = [url for url in sites if "bakery" in url or "casino" in url]
        result = sitesift("scan", *pages, "--allow-address=127.0.0.1", "--format=jsonl")
    assert [json.loads(row)["label"] for row in result.stdout.splitlines()] == ["normal", "gambling"]

    with closing(psycopg2.connect(sitesift("db", "add-analyst", "ana").stdout.strip())) as analyst:
        cursor = analyst.cursor()
        cursor.execute(
            """SELECT rolsuper, has_function_privilege('pg_advisory_lock(bigint)', 'EXECUTE'),
                has_function_privilege('lo_create(oid)', 'EXECUTE'), (SELECT count(*) FROM labelled_sites)
            FROM pg_roles WHERE rolname = 'sitesift'"""
        )
        assert cursor.fetchall() == [(False, False, False, 2)]

    family = psutil.Process(cluster.pid).children(recursive=True)
    passwords = write_passwords(tmp_path / "a cluster/passwords").values()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            assert not any(password in str(process.cmdline()) + said for password in passwords)
            listening = [c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
            assert set(listening) <= {"127.0.0.1"}
    os.killpg(cluster.pid, signal.SIGINT)
    assert cluster.wait(120) == 0
    _, alive = psutil.wait_procs(family, timeout=10)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
