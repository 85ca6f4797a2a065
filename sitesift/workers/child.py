"""One worker's process: it leaves Ctrl-C to its parent, and never outlives it."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any

from sitesift.errors import SitesiftError
from sitesift.logs import configure_logging, is_structured

# CUDA does not survive a fork.
PROCESSES = multiprocessing.get_context("spawn")


@dataclass(frozen=True)
class Post:
    """A worker to keep running. `work` takes a function that says when to stop, then `arguments`."""

    role: str
    work: Callable[..., None]
    arguments: tuple[Any, ...]


class Child:
    def __init__(self, post: Post) -> None:
        self.post = post
        self._errors, theirs = PROCESSES.Pipe(duplex=False)
        self.process = PROCESSES.Process(target=_main, args=(post, theirs, is_structured()), name=post.role)

    def start(self) -> None:
        resource_tracker.ensure_running()  # Left to `start`, this would undo the mask.
        # Ctrl-C reaches the whole process group, and the child inherits the mask.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def raise_its_error(self) -> None:
        """If it ended with an error that another try would not cure."""
        if self.process.exitcode == os.EX_CONFIG:
            raise SitesiftError(self._errors.recv())


def _main(post: Post, errors: Connection, structured_logs: bool) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Standard output is for results alone.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    configure_logging(structured_logs)
    try:
        post.work(stop.is_set, *post.arguments)
    except SitesiftError as error:
        errors.send(str(error)[:4000])
        os._exit(os.EX_CONFIG)
    except Exception:
        logging.getLogger(__name__).exception("the %s worker failed", post.role)
        os._exit(1)  # A plain exit would wait for its other threads.
    os._exit(0)  # Tearing down the libraries takes longer than a short scan.


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
