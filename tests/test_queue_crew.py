"""Real worker processes, around an analyser that some pages bring down."""

import os
import signal
import time

import pytest
from queueing import NORMAL, Queue, urls

from sitesift.db.engine import open_database
from sitesift.errors import SitesiftError
from sitesift.settings import load_settings
from sitesift.workers import shift
from sitesift.workers.analyse import Analysis
from sitesift.workers.child import Post
from sitesift.workers.crew import Crew


class FragileAnalyser:
    device = "cpu"

    def judge(self, captures):
        for capture in captures:
            if "kills" in capture.final_url:
                os.kill(os.getpid(), signal.SIGKILL)
            if "raises" in capture.final_url:
                raise ValueError("a page that cannot be read")
            if "hangs" in capture.final_url:
                time.sleep(3600)
        return [NORMAL] * len(captures)


def analyse(stopping, max_hold):
    shift.HEARTBEAT_SECONDS = 0.1
    with shift.Shift(open_database(load_settings()), "analyse", None, max_hold) as duty:
        analysis = Analysis(duty, FragileAnalyser())
        while not stopping():
            analysis.do_batch()


def die(_):
    os._exit(3)


def lack_a_part(_):
    raise SitesiftError("the weights are missing")


def work_through(engine, pages, post):
    queue = Queue(engine)
    queue.add(*pages)
    for job in queue.claim(len(pages)):
        queue.store(job)
    give_up_at = time.monotonic() + 120
    with Crew(engine, [post]) as crew:
        while queue.sql("SELECT id FROM jobs"):
            assert time.monotonic() < give_up_at
            crew.watch()
            time.sleep(0.05)
    assert queue.sql("SELECT id FROM workers") == []
    return dict(queue.sql("SELECT url, state FROM labelled_sites"))


def test_deadly_pages_are_set_aside_and_their_neighbours_get_results(engine):
    good, bad = urls(6), ["https://kills.example/1", "https://kills.example/2", "https://raises.example/"]
    states = work_through(engine, good[:1] + bad + good[1:], Post("analyse", analyse, (900,)))
    assert states == dict.fromkeys(good, "ok") | dict.fromkeys(bad, "crashed")


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("work", "message"), [(die, r"keeps dying \(exit code 3\)"), (lack_a_part, "the weights are missing")]
)
def test_a_broken_worker_stops_the_command_and_blames_no_page(engine, work, message):
    with pytest.raises(SitesiftError, match=message):
        work_through(engine, urls(1), Post("analyse", work, ()))
    assert Queue(engine).sql("SELECT crashes, token FROM jobs") == [(0, None)]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_fault_on_every_page_stops_the_command_and_keeps_the_queue(engine):
    pages = [f"https://raises{n}.example/" for n in range(20)]
    with pytest.raises(SitesiftError, match=r"fails on every page.*cannot be read"):
        work_through(engine, pages, Post("analyse", analyse, (900,)))
    assert Queue(engine).sql("SELECT to_analyse, done FROM queue_status") == [(20, 0)]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_stuck_worker_is_replaced(engine):
    states = work_through(engine, ["https://hangs.example/"], Post("analyse", analyse, (0.5,)))
    assert states == {"https://hangs.example/": "crashed"}
