"""Runs the real spider in a process of its own, as Twisted needs, and collects what it hands back."""

import multiprocessing
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from sitesift.crawler.capture.scratch import scratch_folder
from sitesift.crawler.urls import parse_address
from sitesift.errors import SitesiftError
from sitesift.records import Entry, Job, Profile
from sitesift.settings import Settings

PROSE = "The allotment society meets on Tuesdays to swap seeds and to complain about the slugs."
ALLOWED = "127.0.0.0/29"
FORBIDDEN_HOST = "127.0.0.9"


def page(body="", head=""):
    """Has enough text not to be taken for a blank page."""
    return f"<!doctype html><html><head>{head}</head><body><p>{PROSE}</p>{body}</body></html>"


@dataclass
class Crawl:
    captures: dict = field(default_factory=dict)
    crashed: dict = field(default_factory=dict)
    postponed: dict = field(default_factory=dict)
    error: str | None = None
    peak_memory: int = 0

    def __getitem__(self, name):
        return self.captures[name]


class ListFeed:
    is_awaited = True

    def __init__(self, jobs, reports):
        self._waiting, self._open, self._reports = jobs, {job.id for job in jobs}, reports

    def stopping(self):
        return not self._open

    def take(self, count):
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        return taken

    def captured(self, job, capture):
        self._report("captures", job, capture)

    def crashed(self, job, cause):
        self._report("crashed", job, cause)

    def postponed(self, job, cause):
        self._report("postponed", job, cause)

    def latest_answers(self):
        return []

    def pages_to_visit(self):
        return len(self._open)

    def _report(self, kind, job, result):
        self._reports.put((kind, job.token, result))
        self._open.remove(job.id)


def run_crawl(targets, archives=(), watch=None, **settings):
    """`targets` maps names to addresses, pairs of one and a profile, or archive entries.

    `watch` is called often with the process.
    """
    jobs = [_job(number, name, target) for number, (name, target) in enumerate(targets.items())]
    settings = Settings(**{"allow_address": ALLOWED, "tabs": 8, "sandbox": False} | settings)
    processes = multiprocessing.get_context("spawn")
    reports, crawl = processes.SimpleQueue(), Crawl()
    child = processes.Process(target=_crawl, args=(jobs, reports, archives, settings), daemon=True)
    child.start()
    process, give_up = psutil.Process(child.pid), time.monotonic() + 600
    while child.is_alive() or not reports.empty():
        assert time.monotonic() < give_up, "the crawl does not end"
        while not reports.empty():
            kind, name, result = reports.get()
            if kind == "error":
                crawl.error = result
            else:
                getattr(crawl, kind)[name] = result
        with suppress(psutil.Error):
            sizes = [member.memory_info() for member in (process, *process.children(recursive=True))]
            crawl.peak_memory = max(crawl.peak_memory, sum(size.rss - size.shared for size in sizes))
            if watch:
                watch(process)
        time.sleep(0.1)
    assert child.exitcode == 0
    return crawl


def _job(number, name, target):
    if isinstance(target, Entry):
        return Job(number, name, target.url, False, target.archive, 0, 0)
    text, profile = target if isinstance(target, tuple) else (target, Profile.DESKTOP)
    address = parse_address(text)
    return Job(number, name, address.url, address.bare, "", 0, 0, profile)


def _crawl(jobs, reports, archives, settings):
    from sitesift.crawler.spider import crawl

    try:
        with scratch_folder():
            crawl(ListFeed(jobs, reports), {archive.key: archive for archive in archives}, settings)
    except SitesiftError as error:
        reports.put(("error", None, str(error)))
