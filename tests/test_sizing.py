"""Tabs and workers follow the machine, and slow servers do not use them up."""

import threading

import psutil
import pytest
from crawling import page, run_crawl
from webserver import Site

from sitesift import settings as settings_module
from sitesift.records import State
from sitesift.settings import Settings
from sitesift.workers import crew
from sitesift.workers.crawl import CrawlPlan

GB = 2**30


def machine(monkeypatch, cores, memory):
    for module in (settings_module, crew):
        monkeypatch.setattr(module, "cores", lambda: cores)
        monkeypatch.setattr(module, "memory", lambda: memory)


@pytest.mark.parametrize(("limit", "expected"), [("1073741824\n", GB), ("max\n", None), (f"{2**63}\n", None)])
def test_a_container_limits_the_memory(limit, expected, monkeypatch, tmp_path):
    monkeypatch.setattr(settings_module, "MEMORY_LIMITS", (tmp_path / "absent", tmp_path / "limit"))
    (tmp_path / "limit").write_text(limit)
    assert settings_module.memory.__wrapped__() == (expected or psutil.virtual_memory().total)


@pytest.mark.parametrize(
    ("cores", "memory", "tabs", "crawlers", "analysers"),
    [(1, 8, 4, 1, 1), (2, 8, 8, 1, 1), (2, 2, 5, 1, 1), (24, 64, 24, 4, 12), (24, 3, 8, 1, 1)],
)
def test_the_workers_follow_the_machine(cores, memory, tabs, crawlers, analysers, monkeypatch):
    machine(monkeypatch, cores, memory * GB)
    assert Settings().busy_tabs == tabs
    assert len(crew.crawl_posts(Settings(), CrawlPlan())) == crawlers
    assert len(crew.analyse_posts(Settings(device="cpu"), None)) == analysers


def test_few_analysers_share_a_gpu_or_a_short_list(monkeypatch):
    machine(monkeypatch, 64, 256 * GB)
    monkeypatch.setattr(crew, "has_driver", lambda: True)
    assert len(crew.analyse_posts(Settings(), None)) == 4
    assert len(crew.analyse_posts(Settings(), None, pages=1)) == 1


def test_one_crawler_serves_a_short_list_or_a_chosen_number_of_tabs(monkeypatch):
    machine(monkeypatch, 64, 256 * GB)
    assert len(crew.crawl_posts(Settings(), CrawlPlan(), pages=5)) == 1
    assert len(crew.crawl_posts(Settings(tabs=3), CrawlPlan())) == 1


def test_servers_that_do_not_answer_hold_up_no_other_visit(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # So four tabs.
    reached = threading.Event()

    def slow(_):
        reached.wait(60)
        return page()

    def last(_):
        reached.set()
        return page()

    with Site({"/slow": slow, "/": last}) as site:
        crawl = run_crawl(dict.fromkeys("abcd", site.url("/slow")) | {"last": site.url()}, tabs=None)
    assert [capture.state for capture in crawl.captures.values()] == [State.OK] * 5
