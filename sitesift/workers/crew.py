"""Runs the workers of one machine as child processes, and replaces any that dies."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self

import psutil
from sqlalchemy import Engine

from sitesift.errors import SitesiftError
from sitesift.logs import configure_logging
from sitesift.settings import Settings, cores
from sitesift.workers.analyse import run_analyser
from sitesift.workers.crawl import CrawlPlan, run_crawler
from sitesift.workers.shift import release_dead_workers, transact

logger = logging.getLogger(__name__)

# CUDA does not survive a fork.
PROCESSES = multiprocessing.get_context("spawn")
DRAIN_SECONDS = 10
# A worker that dies this often within a minute is broken, whatever it is given.
MAX_DEATHS = 8
ANALYSER_BYTES = 2 * 2**30


@dataclass(frozen=True)
class Post:
    """A worker to keep running. `work` takes a function that says when to stop, then `arguments`."""

    role: str
    work: Callable[..., None]
    arguments: tuple[Any, ...]


def crawl_post(settings: Settings, plan: CrawlPlan) -> Post:
    return Post("crawl", run_crawler, (settings, plan))


def analyse_posts(settings: Settings, run: str | None) -> list[Post]:
    """Half the cores go to analysis, two threads to a process, as far as memory allows."""
    count = max(1, min(cores() // 4, psutil.virtual_memory().available // ANALYSER_BYTES - 1, 4))
    return [Post("analyse", run_analyser, (settings, run, min(cores(), 2)))] * count


class Crew:
    def __init__(self, engine: Engine, posts: Sequence[Post]) -> None:
        self._engine, self._posts = engine, posts
        self._members: list[tuple[BaseProcess, Connection]] = []
        self._deaths: list[float] = []

    def __enter__(self) -> Self:
        # Workers found dead now were killed with their whole crew, which is not the fault of a page.
        transact(self._engine, lambda connection: release_dead_workers(connection, blame=False))
        self._members = [_start(post) for post in self._posts]
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._drain(interrupted=kind is KeyboardInterrupt)
        finally:
            for process, _pipe in self._members:
                process.kill()
                process.join()
            with self._engine.begin() as connection:
                release_dead_workers(connection, blame=False)

    def watch(self) -> None:
        """Call this often. Raises the error of a worker that cannot go on."""
        for place, (process, pipe) in enumerate(self._members):
            if process.is_alive():
                continue
            if process.exitcode == os.EX_CONFIG:
                raise SitesiftError(pipe.recv())
            post = self._posts[place]
            self._deaths = [at for at in self._deaths if at > time.monotonic() - 60] + [time.monotonic()]
            if len(self._deaths) >= MAX_DEATHS:
                raise SitesiftError(f"the {post.role} worker keeps dying (exit code {process.exitcode})")
            logger.warning("the %s worker died (exit code %s); starting another", post.role, process.exitcode)
            transact(self._engine, lambda connection: release_dead_workers(connection, blame=True))
            self._members[place] = _start(post)

    def _drain(self, interrupted: bool) -> None:
        """Lets open visits end, so that no site is visited twice. Analysis can be done again for free."""
        crawlers = [
            p for (p, _), post in zip(self._members, self._posts, strict=True) if post.role == "crawl"
        ]
        if interrupted and crawlers:
            logger.warning("finishing the open pages; Ctrl-C again stops at once")
        for process in crawlers:
            process.terminate()
        for process in crawlers:
            process.join(DRAIN_SECONDS)


def _start(post: Post) -> tuple[BaseProcess, Connection]:
    ours, theirs = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=_child, args=(post, theirs), name=post.role)
    # Ctrl-C reaches the whole process group, and only the parent is to act on it.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return process, ours


def _child(post: Post, errors: Connection) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Standard output is for results alone.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    configure_logging()
    try:
        post.work(stop.is_set, *post.arguments)
    except SitesiftError as error:
        errors.send(str(error)[:4000])
        os._exit(os.EX_CONFIG)
    os._exit(0)  # Tearing down the libraries takes longer than a short scan.


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
