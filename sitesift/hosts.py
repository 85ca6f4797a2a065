"""Hosts that are known by their names alone: governments, schools and the large platforms."""

import re
from functools import cache
from importlib.resources import files

_OFFICIAL = re.compile(
    r"""(?:^|\.)(?:
        gov | edu | mil | int
        | (?: gov | govt | go | gob | gouv | gub | gv | gos | government | mil | pol | police | nhs
            | edu | ed | ac | sch | school | k12 | desa | ponpes | lg | res | muni ) \.[a-z]{2}
        | (?: k12 | state | lib | cc )\.[a-z]{2}\.us
        | (?: es | ms | hs )\.kr | (?: jus | leg | mp )\.br
        | gc\.ca | canada\.ca | admin\.ch | bund\.de | europa\.eu | nic\.in | fgov\.be | overheid\.nl
        | gov\.(?: scot | wales )
    )$""",
    re.VERBOSE,
)


def parents_of(host: str) -> list[str]:
    parts = host.split(".")
    return [".".join(parts[start:]) for start in range(1, len(parts))]


def is_official(host: str) -> bool:
    """A government's or a school's, as far as the name tells."""
    return bool(_OFFICIAL.search(host))


def is_platform(host: str) -> bool:
    """A social network, a search engine or the like, as opposed to a link shortener or a site builder."""
    return any(f"*.{name}" in shared_hosts() for name in (host, *parents_of(host)))


@cache
def shared_hosts() -> frozenset[str]:
    lines = files(__package__).joinpath("shared_hosts.txt").read_text().splitlines()
    return frozenset(name for line in lines for name in line.partition("#")[0].split())
