"""A queue worth watching, and a client for the servers that show it."""

import re
import time
from contextlib import contextmanager
from typing import NamedTuple

import pytest
import urllib3
from queueing import DEAD, GAMBLING, Queue, urls
from sqlalchemy import update

from sitesift.db import roster
from sitesift.db.tables import workers
from sitesift.db.tallies import Stage

PASSWORD = "cörrect: horse"
MARKUP = '"><script>alert(1)</script>\x1b]0;x\x07'

postgresql_only = pytest.mark.parametrize("database", ["postgresql"], indirect=True)
sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


class Answer(NamedTuple):
    status: int
    text: str
    headers: urllib3.HTTPHeaderDict


def as_answer(response):
    return Answer(response.status, response.data.decode(errors="replace"), response.headers)


def check_in(queue, role, *, silent_for=0, node="node", note=""):
    worker = f"{role} on {node}"
    place = {"node": node, "pid_space": node, "pid": 7, "parent": 1, "started_at": 0}
    queue.do(roster.check_in, id=worker, role=role, done=3, note=note, **place)
    earlier = update(workers).where(workers.c.id == worker).values(seen_at=workers.c.seen_at - silent_for)
    queue.do(lambda connection: connection.execute(earlier))
    return worker


def busy_queue(engine):
    """Two labelled, one dead, one to analyse, four to capture; a live crawler, and a silent analyser."""
    queue, addresses = Queue(engine), urls(8)
    queue.scan(addresses[0], name="first")
    queue.scan(addresses[1], GAMBLING, name="first")
    queue.scan(addresses[2], capture=DEAD, name="first")
    queue.add(*addresses[3:], name=MARKUP)
    stored, _held = queue.claim(2, Stage.CAPTURE, check_in(queue, "crawl", node=MARKUP, note=MARKUP))
    queue.store(stored)
    check_in(queue, "analyse", silent_for=100)
    return queue


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def start_server(start_sitesift, *arguments):
    process = start_sitesift(*arguments, "--port=0")
    greeting = process.stderr.readline()
    address = re.search(r"http://127\.0\.0\.1:\d+/", greeting)
    assert address, greeting
    return process, address[0]


def fetch(url, password=None, method="GET", **headers):
    if password is not None:
        headers |= urllib3.make_headers(basic_auth=f"sitesift:{password}", basic_auth_encoding="utf-8")
    return as_answer(urllib3.request(method, url, headers=headers, retries=False))


def until(condition):
    while not condition():
        time.sleep(0.05)
