"""The services of docker-compose.yml, with this machine's loopback in place of the containers' network."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
PROGRAMS = {"sitesift": [sys.executable, "-m", "sitesift"], "python": [sys.executable]}


@dataclass(frozen=True)
class Service:
    name: str
    command: list[str]
    check: list[str]
    """Empty for a service that does one thing and ends."""
    environment: dict[str, str]


def read_stack(variables: Mapping[str, str]) -> tuple[list[Service], dict[str, int]]:
    """The sitesift services that need no profile, and the published port of every service that has one."""
    text = re.sub(
        r"\$\{(\w+):[-?]([^}]*)\}",
        lambda match: variables.get(match[1]) or match[2],
        (ROOT / "docker-compose.yml").read_text(),
    )
    services = yaml.safe_load(text)["services"]
    ports, changes = {}, {"0.0.0.0": "127.0.0.1"}
    for name, service in services.items():
        for _, published, inner in (mapping.split(":") for mapping in service.get("ports", [])):
            ports[name] = int(published)
            changes |= {f"{host}:{inner}": f"127.0.0.1:{published}" for host in (name, "127.0.0.1")}
            changes[inner] = published

    def local(text: str) -> str:
        return re.sub(r"[\w.]+(:\d+\b)?", lambda word: changes.get(word[0], word[0]), text)

    def command(words: list[str]) -> list[str]:
        return words and [*PROGRAMS[words[0]], *map(local, words[1:])]

    return [
        Service(
            name,
            command(service["command"]),
            command(service.get("healthcheck", {}).get("test", [])[1:]),
            {key: local(value) for key, value in service["environment"].items()},
        )
        for name, service in services.items()
        if "build" in service and "profiles" not in service
    ], ports
