"""A real Celery worker around an analyser with no models, and a Redis that fails in every way."""

import json
import signal
import time
from base64 import b64decode
from itertools import count

import pytest
from queueing import Queue
from redis import Redis
from test_queue_crew import FragileAnalyser

from sitesift.db.engine import engine_for
from sitesift.errors import SitesiftError
from sitesift.settings import load_settings
from sitesift.workers import broker
from sitesift.workers.analyse import Analysis
from sitesift.workers.child import Post
from sitesift.workers.crew import Crew
from sitesift.workers.dispatch import dispatching
from sitesift.workers.duty import serve
from sitesift.workers.shift import Shift

pytestmark = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def analyse(stopping):
    settings = load_settings()
    with Shift(engine_for(settings), "analyse", None) as shift:
        serve("analyse", Analysis(shift, FragileAnalyser()).do_batch, stopping, settings)


@pytest.fixture
def judge(engine, redis_server):
    """Captures pages of these names, and returns their states once the node has judged them."""
    queue, numbers = Queue(engine), count()

    def capture_and_wait(*names, meanwhile=lambda: None):
        pages = [f"https://{name}{next(numbers)}.example/" for name in names]
        queue.add(*pages)
        for job in queue.claim(len(pages)):
            queue.store(job)
        meanwhile()
        while queue.sql("SELECT id FROM jobs"):
            crew.watch()
            time.sleep(0.05)
        states = dict(queue.sql("SELECT url, state FROM labelled_sites"))
        return [states[url] for url in pages]

    with dispatching(engine, load_settings()), Crew(engine, [Post("analyse", analyse, ())]) as crew:
        yield capture_and_wait


def test_work_goes_on_after_redis_is_emptied_killed_or_frozen(judge, engine, redis_server):
    def stay_away_then(come_back):
        time.sleep(1.5)
        assert Queue(engine).sql("SELECT to_analyse FROM queue_status") == [(1,)], (
            "it did not go through Celery"
        )
        come_back()

    assert judge("page") == ["ok"]
    Redis.from_url(redis_server.url()).flushall()
    assert judge("page") == ["ok"]
    redis_server.stop(signal.SIGKILL)
    assert judge("page", meanwhile=lambda: stay_away_then(redis_server.start)) == ["ok"]
    redis_server.process.send_signal(signal.SIGSTOP)
    assert judge("page", meanwhile=lambda: redis_server.process.send_signal(signal.SIGCONT)) == ["ok"]


def test_a_deadly_page_is_set_aside_and_a_fault_on_every_page_stops_the_node(judge):
    assert judge("page", "kills", "page") == ["ok", "crashed", "ok"]
    with pytest.raises(SitesiftError, match="fails on every page"):
        judge(*["raises"] * 20)


def test_messages_do_not_pile_up_and_hold_nothing_of_a_page(database, redis_server):
    app = broker.celery_app(load_settings())
    for _ in range(3):
        broker.call_workers(app, "analyse", 2)
    waiting = Redis.from_url(redis_server.url()).lrange("sitesift:analyse", 0, -1)
    assert [json.loads(b64decode(json.loads(message)["body"]))[:2] for message in waiting] == [[[], {}]] * 2
