"""Serves the pages, each on a loopback address of its own, from a process apart."""

import asyncio
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random

from aiohttp import web

from benchmarks.running import require_offline
from benchmarks.speed.pages import STYLE, Page

FIRST_ADDRESS = IPv4Address("127.1.0.1")
LATENCY = 0.3
# A host refuses the connection, never completes it, or takes the request and never answers.
LIVE, MIRROR, REFUSING, SILENT, HANGING = "live", "mirror", "refusing", "silent", "hanging"
REALISTIC = (LIVE,) * 14 + (MIRROR,) * 7 + (REFUSING, SILENT, HANGING) * 3


@dataclass(frozen=True)
class Site:
    url: str
    page: Page | None
    """None if the host is dead."""


@contextmanager
def serving(data: Path, pages: Sequence[Page], realistic: bool = False) -> Iterator[list[Site]]:
    """As many sites as pages. A realistic list shows fewer pages, some of them twice, and answers slowly."""
    require_offline()
    random, unused = Random(0), iter(pages)
    conducts = [
        LIVE,
        *islice(cycle(random.sample(REALISTIC, len(REALISTIC)) if realistic else [LIVE]), len(pages) - 1),
    ]
    with ExitStack() as stack:
        # Only loopback exists here, so one socket can stand for all its addresses.
        server = stack.enter_context(socket.create_server(("", 0), backlog=1024))
        sockets = {
            conduct: stack.enter_context(_dead_socket(conduct)) for conduct in (REFUSING, SILENT, HANGING)
        }
        sites, shown = [], dict[str, Page]()
        for number, conduct in enumerate(conducts):
            host = f"{FIRST_ADDRESS + number}:{sockets.get(conduct, server).getsockname()[1]}"
            if conduct not in sockets:
                shown[host] = next(unused) if conduct == LIVE else random.choice([*shown.values()])
            sites.append(Site(f"http://{host}/", shown.get(host)))
        process = get_context("fork").Process(
            target=_serve, args=(server, data, shown, LATENCY * realistic), daemon=True
        )
        process.start()
        stack.callback(process.join)
        stack.callback(process.kill)
        yield sites


@contextmanager
def _dead_socket(conduct: str) -> Iterator[socket.socket]:
    with socket.socket() as dead, socket.socket() as filler:
        dead.bind(("", 0))
        if conduct != REFUSING:
            dead.listen(0 if conduct == SILENT else 4096)
            filler.connect(("127.0.0.1", dead.getsockname()[1]))  # A full backlog drops every further SYN.
        yield dead


def _serve(server: socket.socket, data: Path, pages: dict[str, Page], latency: float) -> None:
    picture = cache(lambda name: (data / name).read_bytes())

    async def answer(request: web.Request) -> web.Response:
        await asyncio.sleep(latency)
        if request.path == "/":
            return web.Response(text=pages[request.host].html, content_type="text/html")
        if request.path == "/site.css":
            return web.Response(text=STYLE, content_type="text/css")
        if name := request.match_info.get("picture"):
            return web.Response(body=picture(name), content_type="image/jpeg")
        raise web.HTTPNotFound

    app = web.Application()
    app.router.add_get(r"/pictures/{picture:(banners|spam)/\w+\.\w+}", answer)
    app.router.add_get("/{other:.*}", answer)
    web.run_app(app, sock=server, print=None, access_log=None)
