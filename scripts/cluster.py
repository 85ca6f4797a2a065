"""Run the stack of docker-compose.yml without Docker, for `make cluster`."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from scripts.compose_file import ROOT, Service, read_stack
from scripts.servers import Postgres, Redis
from sitesift.cli.output import say
from sitesift.errors import SitesiftError

GRACE_SECONDS = 30
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        subprocess.run([ROOT / "scripts/passwords.sh", folder / "passwords"], check=True)
        self.passwords = dict(line.split("=", 1) for line in (folder / "passwords").read_text().split())
        self.services, self.ports = read_stack(os.environ | self.passwords)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def run(self) -> None:
        for name, port in self.ports.items():
            _require_free(name, port)
        with ExitStack() as running:
            self._start_servers(running)
            running.callback(self._stop_services)
            for service in self.services:
                self._start(service)
            for service in self.services:
                self._await_health(service)
            self._explain()
            while True:
                self._require_alive()
                time.sleep(1)

    def _start_servers(self, running: ExitStack) -> None:
        data = self.folder / "postgresql"
        data.mkdir(exist_ok=True)
        database = Postgres(data, self.ports["postgres"], self.passwords["POSTGRES_PASSWORD"])
        database.superuser, database.options = "postgres", ("max_connections=200",)
        broker = Redis(self.folder, self.ports["redis"], self.passwords["REDIS_PASSWORD"])
        for name, server in (("postgres", database), ("redis", broker)):
            log = running.enter_context(self._log(name).open("ab"))
            # In a session of its own, Ctrl-C does not stop it before the workers have handed in their jobs.
            server.launch = {"stdout": log, "stderr": log, "start_new_session": True}
            running.enter_context(server)
        if not database.psql("--command", "SELECT 1 FROM pg_roles WHERE rolname = 'sitesift'"):
            database.psql("--file", str(ROOT / "docker/postgres-init.sql"), **self.passwords)

    def _start(self, service: Service) -> None:
        say(f"Starting {service.name}")
        with self._log(service.name).open("ab") as log:
            self.processes[service.name] = process = self._spawn(service, service.command, log.fileno())
        if not service.check and process.wait() == 0:
            del self.processes[service.name]
        self._require_alive()

    def _await_health(self, service: Service) -> None:
        while service.check and self._spawn(service, service.check, subprocess.DEVNULL).wait() != 0:
            self._require_alive()
            time.sleep(2)

    def _spawn(self, service: Service, command: list[str], output: int) -> subprocess.Popen[bytes]:
        environment = os.environ | service.environment | {"SITESIFT_HOME": str(self.folder / "home")}
        return subprocess.Popen(
            command,
            env=environment,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def _require_alive(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                last_line = self._log(name).read_text(errors="replace").strip().rpartition("\n")[2]
                raise SitesiftError(f"{name} ended with status {process.returncode}: {last_line}")

    def _stop_services(self) -> None:
        for process in self.processes.values():
            process.terminate()
        say("Stopping, once the workers have finished their open pages")
        for process in self.processes.values():
            try:
                process.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)

    def _explain(self) -> None:
        urls = {key: value for key, value in self.services[0].environment.items() if key.endswith("_URL")}
        shell = self.folder / "env"
        shell.touch(mode=0o600)
        shell.write_text("".join(f"export {key}={shlex.quote(url)}\n" for key, url in urls.items()))
        say(f"The cluster is up. Its data and logs are in {self.folder}, and Ctrl-C stops it.")
        say(f"  to use it from a shell:  . {shlex.quote(str(shell))}")
        say(f"  console:                 http://127.0.0.1:{self.ports['console']}/")
        say(f"  Flower:                  http://127.0.0.1:{self.ports['flower']}/")
        say(f"  their password:          CONSOLE_PASSWORD in {self.folder / 'passwords'}")

    def _log(self, name: str) -> Path:
        return self.folder / f"{name}.log"


def _require_free(name: str, port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError, OverflowError:
        raise SitesiftError(f"port {port} is not free for {name}: set {name.upper()}_PORT") from None


def _interrupt(*_: object) -> None:
    """Once only, so that a second Ctrl-C cannot leave a server running."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, _interrupt)
    try:
        Cluster(Path(sys.argv[1]).absolute()).run()
    except KeyboardInterrupt:
        say("The cluster has stopped.")
    except (SitesiftError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Error: {error}")
